/* The store for a host with no keyring: one file for each secret, which only the user can read. */
#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/stored.h"
#include "daemon/secret/store.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define STORE_DIR "secrets"
#define EXTENSION ".json"

static const struct stored_format record_format = {
    .version = 1,
    .size_max = 8 * SECRET_VALUE_MAX, /* JSON spends up to six bytes on each byte of a value */
    .may_lack_version = true,
    .makes_dir = true,
};

static char *record_path(const struct store *store, const char *name)
{
    return text_printf("%s/" STORE_DIR "/%s" EXTENSION, store->state_dir, name);
}

static char *describe_files(const struct store *store)
{
    return text_printf("unencrypted files in %s/" STORE_DIR, store->state_dir);
}

static bool read_record(const struct store *store, const char *name, struct secret_list *found,
                        struct error *error)
{
    AUTO_FREE char *path = record_path(store, name);
    AUTO_JSON struct json *record = stored_read(&record_format, path, error);
    if (!record && error->code != ERROR_INVALID && error->code != ERROR_LIMIT)
        return error_forgive(error, ERROR_NOT_FOUND);
    if (!json_is(json_get(record, "value"), JSON_STRING))
        return error_set(error, ERROR_INVALID,
                         "%s is damaged; `brig secret delete %s`, and store it again", path, name);

    json_set_string(record, "name", name);
    secret_from_json(secret_list_push(found), record);
    return true;
}

static bool read_files(const struct store *store, const struct strlist *names,
                       struct secret_list *found, struct error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        if (!read_record(store, names->items[i], found, error))
            return false;
    }
    return true;
}

static bool list_files(const struct store *store, struct secret_list *found, struct error *error)
{
    AUTO_FREE char *dir = path_join(store->state_dir, STORE_DIR);
    AUTO_STRLIST struct strlist entries = {0};
    if (!file_list(AT_FDCWD, dir, &entries, error))
        return error_forgive(error, ERROR_NOT_FOUND);

    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        if (*entry == '.' || !text_ends_with(entry, EXTENSION))
            continue;
        AUTO_FREE char *name = text_slice(entry, strlen(entry) - strlen(EXTENSION));
        AUTO_ERROR struct error unreadable = {0};
        if (!read_record(store, name, found, &unreadable))
            *secret_list_push(found) =
                (struct secret){.name = STEAL(name), .origin = text_copy(SECRET_UNREADABLE)};
    }
    for (size_t i = 0; i < found->count; i++)
        buffer_wipe(&found->items[i].value);
    return true;
}

static bool write_file(const struct store *store, const struct secret *secret, struct error *error)
{
    AUTO_JSON struct json *record = secret_to_json(secret);
    json_set_int(record, "modified", clock_wall_ms());
    AUTO_FREE char *path = record_path(store, secret->name);
    return stored_write(&record_format, path, record, FILE_DURABLE, error);
}

static bool remove_file(const struct store *store, const char *name, struct error *error)
{
    AUTO_FREE char *path = record_path(store, name);
    return unlink(path) == 0 || error_errno(error, "cannot delete %s", path);
}

const struct store_backend file_backend = {describe_files, read_files, list_files, write_file,
                                           remove_file};
