#include "daemon/config/profile.h"

#include "common/text.h"
#include "daemon/config/profile_fields.h"
#include "daemon/lib/yaml.h"

#include <stdlib.h>

#define NAME_PLACEHOLDER "{name}"

static struct json *parse_document(const char *text, size_t length, struct error *error)
{
    if (length > PROFILE_SIZE_MAX) {
        error_set(error, ERROR_LIMIT, "a profile may be %zu KiB at most", PROFILE_SIZE_MAX / KIB);
        return NULL;
    }
    AUTO_JSON struct json *document = yaml_parse(text, length, error);
    if (json_is(document, JSON_NULL)) {
        error_set(error, ERROR_INVALID,
                  "the profile is empty; `brig export debian` prints one to start from");
        return NULL;
    }
    return STEAL(document);
}

struct profile *profile_parse(const char *text, size_t length, const char *path,
                              struct error *error)
{
    struct json *document = parse_document(text, length, error);
    if (!document)
        return NULL;

    struct profile *profile = memory_new(sizeof *profile);
    bool valid = form_read(&profile_form, document, profile, error);
    profile->document = document;
    profile->path = text_copy(path);
    buffer_add(&profile->text, text, length);
    atomic_init(&profile->references, 1);
    if (valid)
        return profile;
    profile_release(profile);
    return NULL;
}

/* The count is the one part of a profile that changes, hence the casts. */
const struct profile *profile_retain(const struct profile *profile)
{
    atomic_fetch_add(&((struct profile *)profile)->references, 1);
    return profile;
}

void profile_release(const struct profile *profile)
{
    struct profile *owned = (struct profile *)profile;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
        return;
    form_clear(&profile_form, owned);
    json_free(owned->document);
    buffer_clear(&owned->text);
    free(owned->path);
    free(owned);
}

void profile_drop(const struct profile **variable)
{
    profile_release(*variable);
    *variable = NULL;
}

const struct profile_secret *profile_find_secret(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->secret_count; i++) {
        if (text_equal(profile->secrets[i].name, name))
            return &profile->secrets[i];
    }
    return NULL;
}

bool profile_command(const struct profile *profile, const struct strlist *more, bool danger,
                     const char *display_name, struct strlist *argv, struct error *error)
{
    if (!profile->binary)
        return true;
    if (danger && !profile->danger_args.count)
        return error_set(error, ERROR_UNSUPPORTED,
                         "the profile %s has no flag for --danger to add; pass the agent's own, or "
                         "set \"dangerArgs\" with `brig profile edit %s`",
                         profile->name, profile->name);

    strlist_add(argv, profile->binary);
    strlist_extend(argv, &profile->args);
    strlist_extend(argv, more);
    if (danger)
        strlist_extend(argv, &profile->danger_args);
    for (size_t i = 0; display_name && i < profile->name_args.count; i++)
        strlist_take(argv,
                     text_replace(profile->name_args.items[i], NAME_PLACEHOLDER, display_name));
    return true;
}
