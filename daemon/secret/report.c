/* Credentials by name, for the envelope, `info` and receipts. */
#include "common/text.h"
#include "daemon/secret/delivery.h"
#include "daemon/secret/document.h"
#include "daemon/secret/grants.h"

static const char *const kind_names[] = {
    [GRANT_VARIABLE] = "variable",
    [GRANT_BROKERED] = "brokered",
    [GRANT_FILE] = "file",
    [GRANT_HOST_FILE] = "file",
};

static const char *label_of(const struct grant *grant)
{
    return grant->kind == GRANT_FILE || grant->kind == GRANT_HOST_FILE ? grant->secret->name
                                                                       : grant->name;
}

char *credentials_describe(const struct credentials *credentials)
{
    static const char *const suffixes[] = {
        [GRANT_VARIABLE] = "",
        [GRANT_BROKERED] = " (brokered)",
        [GRANT_FILE] = " (file in memory)",
        [GRANT_HOST_FILE] = " (file in memory)",
    };
    AUTO_STRLIST struct strlist entries = {0};
    for (size_t i = 0; i < credentials->grant_count; i++) {
        const struct grant *grant = &credentials->grants[i];
        if (grant->ref)
            strlist_printf(&entries, "%s%s", label_of(grant), suffixes[grant->kind]);
    }
    return entries.count ? strlist_join(&entries, ", ") : text_copy("none");
}

/* A key is the agent's own, and not some other service's, if it is bound to the provider. */
static bool is_for_provider(const struct profile *profile, const struct strlist *hosts)
{
    for (size_t i = 0; i < hosts->count; i++) {
        for (size_t j = 0; j < profile->egress_hosts.count; j++) {
            const char *provider = profile->egress_hosts.items[j];
            if (text_equal(hosts->items[i], provider) ||
                (*provider == '*' && text_ends_with(hosts->items[i], provider + 1)))
                return true;
        }
    }
    return false;
}

static bool guest_has_login(const struct credential_request *request)
{
    for (size_t i = 0; request->is_running && i < request->profile->file_count; i++) {
        AUTO_ERROR struct error ignored = {0};
        AUTO_SECRET struct buffer contents = {0};

        if (delivery_fetch_file(&request->recipient, request->profile->files[i].path, &contents,
                                &ignored) &&
            contents.length)
            return true;
    }
    return false;
}

/* NULL when the profile does not say what a login is. */
static char *describe_login(const struct credentials *credentials)
{
    const struct profile *profile = credentials->request.profile;
    for (size_t i = 0; i < credentials->grant_count; i++) {
        const struct grant *grant = &credentials->grants[i];
        if (grant->kind == GRANT_FILE || (grant->hosts && is_for_provider(profile, grant->hosts)))
            return text_printf("logged in with %s%s", label_of(grant),
                               grant_has_expired(grant) ? ", which has expired" : "");
    }

    if (profile->file_count && credentials->occasion == CREDENTIALS_FOR_INFO &&
        guest_has_login(&credentials->request))
        return text_printf("logged in until the sandbox stops; `brig secret save %s` keeps that",
                           profile->name);
    if (profile->file_count && credentials->lookup.failure.code)
        return text_copy("not logged in; a login made inside lasts until the sandbox stops");
    if (profile->file_count)
        return text_printf("not logged in; run `brig secret import %s`, or log in inside and run "
                           "`brig secret save %s`",
                           profile->name, profile->name);
    for (size_t i = 0; i < profile->binding_count; i++) {
        if (is_for_provider(profile, &profile->bindings[i].hosts))
            return text_printf("not logged in; set %s", profile->bindings[i].name);
    }
    return NULL;
}

static struct json *grant_to_json(const struct grant *grant)
{
    struct json *object = json_new(JSON_OBJECT);
    json_set_string(object, "name", grant->name);
    json_set_string(object, "as", kind_names[grant->kind]);
    json_set_string(object, "from", grant->ref);
    if (grant->kind == GRANT_BROKERED)
        json_add(object, "hosts", json_new_strings(grant->hosts));
    if (grant_has_expired(grant))
        json_set_bool(object, "expired", true);
    return object;
}

struct json *credentials_to_json(const struct credentials *credentials)
{
    struct json *object = json_new(JSON_OBJECT);
    AUTO_FREE char *store = credentials->store.backend->describe(&credentials->store);
    const char *failure = credentials->lookup.failure.message;
    json_set_string(object, "store", failure ? failure : store);
    if (credentials->request.profile->kind != PROFILE_SHELL) {
        AUTO_FREE char *login = describe_login(credentials);
        json_set_string(object, "login", login);
    }

    struct json *given = json_add(object, "given", json_new(JSON_ARRAY));
    for (size_t i = 0; i < credentials->grant_count; i++) {
        if (credentials->grants[i].ref)
            json_push(given, grant_to_json(&credentials->grants[i]));
    }
    json_add(object, "missing", json_new_strings(&credentials->missing));
    return object;
}

void credentials_list_values(const struct credentials *credentials, struct strlist *values)
{
    for (size_t i = 0; i < credentials->grant_count; i++) {
        const struct grant *grant = &credentials->grants[i];
        /* A configuration's long strings are mostly the names of models. */
        if (grant->kind == GRANT_HOST_FILE)
            continue;
        if (grant->secret)
            document_list_tokens(&grant->secret->value, values);
        else if (grant->ref)
            strlist_add(values, grant->value);
    }
}
