#include "daemon/secret/import.h"

#include "common/env.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/secret/document.h"
#include "daemon/secret/variables.h"

struct import {
    const struct call *call;
    const struct profile *profile;
    struct secret_list *found;
    struct strlist named;    /* empty for all that have sources */
    struct strlist failures; /* why each of the others has no value */
    bool is_short;           /* one of those was named, or is required */
};

static void import_clear(struct import *import)
{
    strlist_clear(&import->named);

    strlist_clear(&import->failures);
}

static bool is_for_file(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->file_count; i++) {
        if (text_equal(text_after(profile->files[i].ref, REF_SECRET), name))
            return true;
    }
    return false;
}

/* Takes a secret out of what a source held, and adds it to `found`. */
static bool extract(const struct profile *profile, const struct profile_secret *declared,
                    const struct buffer *source, const char *origin, struct secret_list *found,
                    struct error *error)
{
    CLEANUP(secret_clear) struct secret secret = {0};
    if (!document_extract(declared, is_for_file(profile, declared->name), source, &secret, error))
        return false;
    secret.name = text_copy(declared->name);
    secret.origin = text_copy(origin);
    secret_list_extend(found, &(struct secret_list){&secret, 1});
    return true;
}

static char *describe_origin(const struct secret_origin *origin)
{
    if (origin->from == ORIGIN_KEYCHAIN)
        return text_printf("keychain %s", origin->service);
    if (origin->from == ORIGIN_FILE)
        return text_printf("file %s", origin->path);
    return text_printf("env %s", origin->variable);
}

static bool read_variable(const struct strlist *env, const char *name, struct buffer *out,
                          struct error *error)
{
    const char *value = env_get(env, name);
    if (!value)
        return error_set(error, ERROR_NOT_FOUND, "it is not set");
    if (variables_reference_scheme(value))
        return error_set(error, ERROR_INVALID,
                         "it is a %.*s:// reference that no secret manager has resolved",
                         (int)variables_reference_scheme(value), value);
    buffer_add_text(out, value);
    return true;
}

static bool read_origin(const struct request *request, const struct secret_origin *origin,
                        struct buffer *out, struct error *error)
{
    if (origin->from == ORIGIN_KEYCHAIN)
        return keyring_read_foreign(&request->env, origin->service, origin->account, out, error) &&
               document_unwrap(out, error);
    if (origin->from == ORIGIN_ENV)
        return read_variable(&request->env, origin->variable, out, error);

    AUTO_FREE char *path = path_resolve(origin->path, NULL, env_get(&request->env, "HOME"), error);
    if (path && file_read(path, DOCUMENT_SIZE_MAX, out, error))
        return true;
    return error->code == ERROR_NOT_FOUND && error_set(error, ERROR_NOT_FOUND, "it does not exist");
}

/* A source that is empty, or a keyring that this host lacks, gives way to the next. One that cannot
 * be read does not, since the next may hold an older login. */
static bool try_sources(struct import *import, const struct profile_secret *declared,
                        struct error *error)
{
    AUTO_BUFFER struct buffer why = {0};
    buffer_printf(&why, "no value for %s:", declared->name);
    for (size_t i = 0; i < declared->source_count; i++) {
        const struct secret_origin *origin = &declared->sources[i];
        AUTO_FREE char *label = describe_origin(origin);
        AUTO_SECRET struct buffer source = {0};
        if (read_origin(import->call->request, origin, &source, error) &&
            extract(import->profile, declared, &source, label, import->found, error))
            return true;
        if (error->code != ERROR_NOT_FOUND && error->code != ERROR_UNAVAILABLE)
            return error_wrap(error, "cannot import %s from %s", declared->name, label);

        buffer_printf(&why, "%s %s (%s)", i ? "," : "", label, error->message);
        if (origin->hint)
            buffer_printf(&why, "; %s", origin->hint);
        error_clear(error);
    }
    if (!declared->source_count)
        buffer_add_text(&why, " the profile gives it no sources; use --from-command");
    strlist_take(&import->failures, buffer_steal(&why));
    import->is_short |= declared->required || import->named.count;
    return true;
}

static bool gather_from_sources(struct import *import, struct error *error)
{
    const struct profile *profile = import->profile;
    for (size_t i = 0; i < profile->secret_count; i++) {
        const struct profile_secret *declared = &profile->secrets[i];
        bool wanted = import->named.count ? strlist_has(&import->named, declared->name)
                                          : declared->source_count > 0;
        if (wanted && !try_sources(import, declared, error))
            return false;
    }
    if (!import->found->count && !import->failures.count)
        return error_set(error, ERROR_NOT_FOUND,
                         "the profile %s has no secret with sources; use `brig secret create`",
                         profile->name);

    AUTO_FREE char *failures = strlist_join(&import->failures, "; ");
    if (import->is_short || !import->found->count)
        return error_set(error, ERROR_NOT_FOUND, "%s", failures);
    if (import->failures.count)
        progress_say(import->call->progress, PROGRESS_NOTE, "%s", failures);
    return true;
}

static bool gather_from_command(struct import *import, const struct json *output,
                                struct error *error)
{
    const struct profile *profile = import->profile;
    if (import->named.count != 1 && (import->named.count || profile->secret_count != 1))
        return error_set(error, ERROR_USAGE,
                         "--from-command fills one secret; name it, as `brig info %s` does",
                         profile->name);
    const struct profile_secret *declared =
        import->named.count ? profile_find_secret(profile, import->named.items[0])
                            : profile->secrets;

    AUTO_SECRET struct buffer source = {0};
    buffer_add(&source, output->text, output->length);
    return extract(profile, declared, &source, "command", import->found, error) ||
           error_wrap(error, "cannot import %s from the command's output", declared->name);
}

/* The word is not quoted: what was typed for a name may have been a value. */
static bool check_named(const struct import *import, struct error *error)
{
    const struct profile *profile = import->profile;
    AUTO_STRLIST struct strlist declared = {0};
    for (size_t i = 0; i < profile->secret_count; i++)
        strlist_add(&declared, profile->secrets[i].name);
    AUTO_FREE char *names = strlist_join(&declared, ", ");
    for (size_t i = 0; i < import->named.count; i++) {
        if (!strlist_has(&declared, import->named.items[i]))
            return error_set(error, ERROR_NOT_FOUND,
                             "the profile %s declares no secret of that name; it has %s",
                             profile->name, *names ? names : "none");
    }
    return true;
}

bool import_from_host(const struct call *call, const struct profile *profile,
                      struct secret_list *found, struct error *error)
{
    const struct json *output = json_get(call->request->body, "value");
    CLEANUP(import_clear) struct import import = {call, profile, found};

    json_to_strings(json_get(call->request->body, "secrets"), &import.named);
    return check_named(&import, error) && (output ? gather_from_command(&import, output, error)
                                                  : gather_from_sources(&import, error));
}

bool import_from_guest(const struct recipient *from, const struct profile *profile,
                       struct secret_list *found, struct error *error)
{
    AUTO_FREE char *origin = text_printf("sandbox %s", from->name);
    for (size_t i = 0; i < profile->file_count; i++) {
        const struct credential_file *file = &profile->files[i];
        struct profile_secret declared =
            *profile_find_secret(profile, text_after(file->ref, REF_SECRET));
        if (secret_list_find(found, declared.name))
            continue;
        /* The guest's file is the value itself, not a document that holds it. */
        if (declared.field)
            declared.field = declared.expiry_field = NULL;

        AUTO_SECRET struct buffer contents = {0};
        if (!(delivery_fetch_file(from, file->path, &contents, error) &&
              extract(profile, &declared, &contents, origin, found, error)) &&
            !error_forgive(error, ERROR_NOT_FOUND))
            return error_wrap(error, "cannot save %s from %s", file->path, from->name);
    }
    return found->count || error_set(error, ERROR_NOT_FOUND,
                                     "%s has no login to save; log in there first", from->name);
}

bool import_mark_saved(const struct recipient *from, const struct profile *profile,
                       const struct store *store, const struct secret_list *saved,
                       struct error *error)
{
    AUTO_STRLIST struct strlist marked = {0};
    for (size_t i = 0; i < profile->file_count; i++) {
        const struct credential_file *file = &profile->files[i];
        const struct secret *secret = secret_list_find(saved, text_after(file->ref, REF_SECRET));
        if (!secret || strlist_has(&marked, secret->name))
            continue;
        strlist_add(&marked, secret->name);
        if (!delivery_mark_file(from, store, file->path, secret, error))
            return false;
    }
    return true;
}
