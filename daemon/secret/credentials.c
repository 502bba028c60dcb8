/* Decides what one command is given. */
#include "common/clock.h"
#include "common/env.h"
#include "common/text.h"
#include "daemon/secret/document.h"
#include "daemon/secret/dotenv.h"
#include "daemon/secret/grants.h"
#include "daemon/secret/host_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The value of a ref that is not to a secret, or NULL. */
static const char *ambient_value(const struct credentials *credentials, const char *ref)
{
    if (text_after(ref, REF_DOTENV))
        return env_get(&credentials->project_env, text_after(ref, REF_DOTENV));
    const char *variable = text_after(ref, REF_ENV);
    return variable ? env_get(&credentials->request.call->request->env, variable) : NULL;
}

static bool is_unresolved(const struct credentials *credentials, const char *value)
{
    return variables_reference_scheme(value) &&
           !settings_on(credentials->request.settings, SETTING_ALLOW_REFS);
}

static bool read_host_files(struct credentials *credentials, struct error *error)
{
    const struct credential_request *request = &credentials->request;
    for (size_t i = 0; i < request->profile->host_file_count; i++) {
        const struct host_file *file = &request->profile->host_files[i];
        struct secret *copy = secret_list_push(&credentials->host_files);
        copy->name = text_copy(file->source);
        if (!host_file_render(file, env_get(&request->call->request->env, "HOME"),
                              credentials->occasion == CREDENTIALS_FOR_BOOT,
                              request->call->progress, &copy->value, &credentials->referenced,
                              error))
            return false;
    }
    const char *project = request->plan->view.project;
    return !project || !credentials->referenced.count ||
           dotenv_read(project, &credentials->referenced, &credentials->project_env, error);
}

/* A secret behind a variable that is set is not needed, so the store may not be either. */
static void list_needed(const struct credentials *credentials, struct strlist *names)
{
    for (size_t i = 0; i < credentials->variables.count; i++) {
        const struct variable *variable = &credentials->variables.items[i];
        if (variable->needs)
            strlist_add_unique(names, variable->needs);
        for (size_t j = 0; !variable->denied && j < variable->refs.count; j++) {
            const char *value = ambient_value(credentials, variable->refs.items[j]);
            if (value && !is_unresolved(credentials, value))
                break;
            if (text_after(variable->refs.items[j], REF_SECRET))
                strlist_add_unique(names, text_after(variable->refs.items[j], REF_SECRET));
        }
    }
    const struct profile *profile = credentials->request.profile;
    for (size_t i = 0; i < profile->file_count; i++)
        strlist_add_unique(names, text_after(profile->files[i].ref, REF_SECRET));
}

static void ask_store(struct credentials *credentials)
{
    struct lookup *lookup = &credentials->lookup;
    secret_list_clear(&lookup->found);
    error_clear(&lookup->failure);
    credentials->store.backend->read(&credentials->store, &lookup->asked, &lookup->found,
                                     &lookup->failure);
    lookup->made_ms = clock_now_ms();
    credentials->asked_store = true;

    /* One that was stored by hand has had no expiry taken from it yet. */
    for (size_t i = 0; i < lookup->found.count; i++) {
        struct secret *secret = &lookup->found.items[i];
        const struct profile_secret *declared =
            profile_find_secret(credentials->request.profile, secret->name);
        if (declared && declared->expiry_field && !secret->expires_ms)
            secret->expires_ms = document_expiry_ms(&secret->value, declared->expiry_field);
    }
}

/* Whether a remembered lookup would fail the command, when the store may know better by now. */
static bool lacks_required(const struct credentials *credentials)
{
    const struct profile *profile = credentials->request.profile;
    for (size_t i = 0; credentials->lookup.failure.code && i < profile->secret_count; i++) {
        if (profile->secrets[i].required)
            return true;
    }
    return false;
}

static void look_up(struct credentials *credentials)
{
    struct lookup *lookup = &credentials->lookup;
    list_needed(credentials, &lookup->asked);
    if (!lookup->asked.count)
        return;

    struct secret_cache *secrets = credentials->request.recipient.cache;
    lookup->store = store_identity(&credentials->store);
    lookup->generation = secret_cache_generation(secrets);
    if (credentials->occasion != CREDENTIALS_FOR_EXEC ||
        !secret_cache_recall(secrets, credentials->request.recipient.name, lookup) ||
        lacks_required(credentials))
        ask_store(credentials);
}

/* Sets the grant's value if the ref has one that may be used. */
static bool try_ref(const struct credentials *credentials, const char *ref, struct grant *grant)
{
    const char *name = text_after(ref, REF_SECRET);
    const struct secret *secret = name ? secret_list_find(&credentials->lookup.found, name) : NULL;
    const char *value = secret ? buffer_text(&secret->value) : ambient_value(credentials, ref);
    if (!value || (secret && !secret->value.length))
        return false;

    if (!secret && is_unresolved(credentials, value)) {
        WARN(credentials,
             "%s was not forwarded: it is a %.*s:// reference that no secret manager has resolved; "
             "run brig through that manager, or set BRIG_ALLOW_REFS=1",
             strchr(ref, '.') + 1, (int)variables_reference_scheme(value), value);
        return false;
    }
    if (secret && grant->kind != GRANT_FILE && strlen(value) != secret->value.length) {
        WARN(credentials,
             "%s was not set: the secret %s holds a NUL byte, which no variable can; give it as a "
             "file",
             grant->name, name);
        return false;
    }
    grant->ref = ref;
    grant->value = value;
    grant->secret = secret;
    return true;
}

static void note_missing(struct credentials *credentials, const char *ref)
{
    const char *name = text_after(ref, REF_SECRET);
    if (name)
        strlist_add_unique(&credentials->missing, name);
}

static void refuse_denied(const struct credentials *credentials, const struct variable *variable)
{
    bool offered = variable->literal;
    for (size_t i = 0; i < variable->refs.count; i++)
        offered |= text_after(variable->refs.items[i], REF_SECRET) ||
                   ambient_value(credentials, variable->refs.items[i]);
    if (offered)
        WARN(credentials,
             "%s was not forwarded: the profile %s denies it, since it can move the agent from its "
             "login to metered billing; set BRIG_ALLOW_DENIED=1 if you mean that",
             variable->name, credentials->request.profile->name);
}

static void grant_variable(struct credentials *credentials, const struct variable *variable)
{
    const struct credential_request *request = &credentials->request;
    bool brokered = variable->hosts.count && plan_can(request->plan, CAN_BROKER) &&
                    settings_on(request->settings, SETTING_BROKER);
    struct grant grant = {brokered ? GRANT_BROKERED : GRANT_VARIABLE, variable->name,
                          .value = variable->literal, .hosts = &variable->hosts};

    for (size_t i = 0; i < variable->refs.count && !grant.ref; i++)
        try_ref(credentials, variable->refs.items[i], &grant);
    if (grant.value)
        *ARRAY_PUSH(credentials->grants, credentials->grant_count) = grant;
    for (size_t i = 0; i < variable->refs.count && !grant.value; i++)
        note_missing(credentials, variable->refs.items[i]);
}

static void grant_all(struct credentials *credentials)
{
    const struct profile *profile = credentials->request.profile;
    for (size_t i = 0; i < profile->file_count; i++) {
        struct grant grant = {GRANT_FILE, profile->files[i].path, .mode = profile->files[i].mode};
        if (try_ref(credentials, profile->files[i].ref, &grant))
            *ARRAY_PUSH(credentials->grants, credentials->grant_count) = grant;
        else
            note_missing(credentials, profile->files[i].ref);
    }
    for (size_t i = 0; i < credentials->host_files.count; i++) {
        const struct secret *copy = &credentials->host_files.items[i];
        *ARRAY_PUSH(credentials->grants, credentials->grant_count) =
            (struct grant){GRANT_HOST_FILE, credentials->request.profile->host_files[i].path,
                           copy->name, .secret = copy, .mode = S_IRUSR | S_IWUSR};
    }
    for (size_t i = 0; i < credentials->variables.count; i++) {
        const struct variable *variable = &credentials->variables.items[i];
        if (variable->needs && !secret_list_find(&credentials->lookup.found, variable->needs))
            continue;
        if (variable->denied)
            refuse_denied(credentials, variable);
        else
            grant_variable(credentials, variable);
    }
}

static bool resolve(struct credentials *credentials, struct error *error)
{
    const struct credential_request *request = &credentials->request;
    if (!read_host_files(credentials, error) ||
        !variables_make(&credentials->variables, request->profile, request->settings,
                        &request->call->request->env, &credentials->referenced, error))
        return false;
    look_up(credentials);
    grant_all(credentials);
    return grants_check(credentials, error);
}

struct credentials *credentials_resolve(const struct credential_request *request,
                                        enum credential_occasion occasion, struct error *error)
{
    AUTO_CREDENTIALS struct credentials *credentials = memory_new(sizeof *credentials);

    credentials->request = *request;
    credentials->occasion = occasion;
    credentials->store = store_for(request->call, request->settings);
    return resolve(credentials, error) ? STEAL(credentials) : NULL;
}

bool credentials_are_stale(const struct credentials *credentials)
{
    const struct lookup *lookup = &credentials->lookup;

    return lookup->asked.count > 0 &&
           lookup->generation != secret_cache_generation(credentials->request.recipient.cache);
}

bool grants_refresh(struct credentials *credentials, bool *has_changed, struct error *error)
{
    *has_changed = credentials_are_stale(credentials);
    if (!*has_changed)
        return true;

    credentials->lookup.generation = secret_cache_generation(credentials->request.recipient.cache);
    ask_store(credentials);
    memory_release(&credentials->grants);
    credentials->grant_count = 0;
    strlist_clear(&credentials->missing);
    grant_all(credentials);
    return grants_check_required(credentials, error);
}

void credentials_free(struct credentials *credentials)
{
    if (!credentials)
        return;
    variables_clear(&credentials->variables);
    secret_list_clear(&credentials->host_files);
    strlist_clear(&credentials->referenced);
    strlist_clear(&credentials->project_env);
    lookup_clear(&credentials->lookup);
    strlist_clear(&credentials->missing);
    free(credentials->grants);
    free(credentials);
}

void credentials_release(struct credentials **variable)
{
    credentials_free(STEAL(*variable));
}
