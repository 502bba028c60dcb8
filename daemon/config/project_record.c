#include "daemon/config/project_record.h"

#include "common/digest.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/stored.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>

enum {
    SUFFIX_NAME_MAX = 14,
    SUFFIX_HASH_LENGTH = 10,
};

#define RECORD_DIR "projects"
#define MEMORY_DIR "trees"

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

static char *path_in(const char *state_dir, const char *kind, const char *root)
{
    return text_printf("%s/%s/%s.json", state_dir, kind, digest_of(root, strlen(root)).hex);
}

char *project_record_path(const char *state_dir, const char *root)
{
    return path_in(state_dir, RECORD_DIR, root);
}

struct json *project_record_read(const char *state_dir, const char *root, struct error *error)
{
    AUTO_FREE char *path = project_record_path(state_dir, root);
    return stored_read(path, error);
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
    return stored_write(path, record, trusted ? FILE_DURABLE : FILE_VOLATILE, error);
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
        AUTO_JSON struct json *record = stored_read(path, &ignored);
        if (text_ends_with(path, ".json") && json_get_string(record, "root"))
            json_push(records, STEAL(record));
    }
    return records;
}

bool tree_memory_recall(const char *state_dir, struct tree *tree, struct error *error)
{
    AUTO_FREE char *path = path_in(state_dir, MEMORY_DIR, tree->source);
    AUTO_JSON struct json *memory = stored_read(path, error);
    if (!memory && error_forgive(error, ERROR_NOT_FOUND))
        return true;

    /* With a damaged memory, every file must prove that it is tracked. */
    tree->was_shared = true;
    json_to_strings(json_get(memory, "tracked"), &tree->tracked);
    json_to_strings(json_get(memory, "covered"), &tree->covered);
    return memory || error_forgive(error, ERROR_INVALID);
}

bool tree_memory_keep(const char *state_dir, const struct json *found,
                      enum file_durability durability, struct error *error)
{
    const char *source = json_get_string(found, "source");
    const struct json *tracked = json_get(found, "tracked"), *covered = json_get(found, "covered");
    if (!source || !tracked || !covered)
        return error_set(error, ERROR_INVALID, "the record of the boot is damaged");

    AUTO_FREE char *path = path_in(state_dir, MEMORY_DIR, source);
    AUTO_JSON struct json *memory = json_new(JSON_OBJECT);
    json_set(memory, "tracked", json_copy(tracked));
    json_set(memory, "covered", json_copy(covered));
    json_set_string(memory, "source", source);
    return stored_write(path, memory, durability, error);
}
