#include "daemon/config/project_record.h"

#include "common/digest.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/stored.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>

enum {
    SUFFIX_NAME_MAX = 14,
    SUFFIX_HASH_LENGTH = 10,
};

#define RECORD_DIR "projects"

static const struct stored_format record_format = {.version = 1, .makes_dir = true};

char *project_suffix_of(const char *root)
{
    AUTO_BUFFER struct buffer suffix = {0};
    for (const char *c = path_base(root); *c && suffix.length < SUFFIX_NAME_MAX; c++) {
        if (isascii(*c) && isalnum(*c))
            buffer_add_char(&suffix, (char)tolower(*c));
        else if (suffix.length > 0 && suffix.data[suffix.length - 1] != '-')
            buffer_add_char(&suffix, '-');
    }
    if (suffix.length > 0 && suffix.data[suffix.length - 1] != '-')
        buffer_add_char(&suffix, '-');
    buffer_add(&suffix, digest_of(root, strlen(root)).hex, SUFFIX_HASH_LENGTH);
    return buffer_steal(&suffix);
}

char *project_record_path(const char *state_dir, const char *root)
{
    return text_printf("%s/" RECORD_DIR "/%s.json", state_dir, digest_of(root, strlen(root)).hex);
}

struct json *project_record_read(const char *state_dir, const char *root, struct error *error)
{
    AUTO_FREE char *path = project_record_path(state_dir, root);
    return stored_read(&record_format, path, error);
}

bool project_record_write(const char *state_dir, const char *root, const char *trusted,
                          struct error *error)
{
    AUTO_ERROR struct error ignored = {0}; /* a damaged record is replaced, and its trust lost */
    AUTO_JSON struct json *old = project_record_read(state_dir, root, &ignored);
    AUTO_FREE char *inode = text_printf("%ju", (uintmax_t)file_stamp_of(root).inode);
    if (!trusted && text_equal(json_get_string(old, "inode"), inode))
        return true;

    AUTO_FREE char *path = project_record_path(state_dir, root);
    AUTO_JSON struct json *record = json_new(JSON_OBJECT);
    json_set_string(record, "root", root);
    json_set_string(record, "inode", inode);
    json_set_string(record, "trusted", trusted ? trusted : json_get_string(old, "trusted"));
    return stored_write(&record_format, path, record, trusted ? FILE_DURABLE : FILE_VOLATILE,
                        error);
}

bool project_record_remove(const char *state_dir, const char *root, struct error *error)
{
    AUTO_FREE char *path = project_record_path(state_dir, root);
    return file_remove_tree(AT_FDCWD, path, error);
}

struct json *project_record_list(const char *state_dir, struct error *error)
{
    AUTO_FREE char *dir = path_join(state_dir, RECORD_DIR);
    AUTO_STRLIST struct strlist names = {0};
    if (!file_list(AT_FDCWD, dir, &names, error) && !error_forgive(error, ERROR_NOT_FOUND))
        return NULL;

    struct json *records = json_new(JSON_ARRAY);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_ERROR struct error ignored = {0};
        AUTO_FREE char *path = path_join(dir, names.items[i]);
        AUTO_JSON struct json *record = stored_read(&record_format, path, &ignored);
        if (text_ends_with(path, ".json") && json_get_string(record, "root"))
            json_push(records, STEAL(record));
    }
    return records;
}
