#include "daemon/config/profile_dir.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/config/profile_rules.h"
#include "daemon/lib/yaml.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define QUOTES "\"'"

static void forget_contents(struct profile_file *entry)
{
    memory_release(&entry->name);
    memory_release(&entry->problem);
    profile_drop(&entry->profile);
}

static void drop_entries(struct profile_dir *dir)
{
    for (size_t i = 0; i < dir->count; i++) {
        forget_contents(&dir->entries[i]);
        free(dir->entries[i].path);
    }
    memory_release(&dir->entries);
    dir->count = 0;
}

void profile_dir_clear(struct profile_dir *dir)
{
    drop_entries(dir);
    free(dir->path);
    *dir = (struct profile_dir){0};
}

/* Where the value starts if `text` starts with the key "name", quoted or not; otherwise NULL. */
static const char *after_name_key(const char *text)
{
    if (strncasecmp(text, "name", strlen("name")) != 0)
        return NULL;
    text += strlen("name");
    text += strspn(text, BLANKS QUOTES);
    return *text == ':' ? text + 1 + strspn(text + 1, BLANKS QUOTES) : NULL;
}

/* The value of the leftmost "name", since secrets and variables have names further in. It is for
 * text that is not even YAML. */
static char *name_by_sight(const struct buffer *text)
{
    /* Without its NULs and its byte-order mark, UTF-16 shows the same letters. */
    AUTO_BUFFER struct buffer ascii = {0};
    for (size_t i = 0; i < text->length; i++) {
        if (text->data[i] && isascii((unsigned char)text->data[i]))
            buffer_add_char(&ascii, text->data[i]);
    }

    const char *best = NULL;
    size_t best_column = SIZE_MAX;
    for (const char *line = buffer_text(&ascii); *line; line += strspn(line, "\r\n")) {
        for (size_t column = 0; column < best_column && !strchr("#\r\n", line[column]); column++) {
            bool starts_word = column == 0 || !isalnum((unsigned char)line[column - 1]);
            const char *value = starts_word ? after_name_key(line + column) : NULL;
            if (value) {
                best = value;
                best_column = column;
            }
        }
        line += strcspn(line, "\r\n");
    }
    return best ? text_slice(best, strcspn(best, BLANKS QUOTES ",}\r\n")) : NULL;
}

static char *name_in_document(const struct json *document)
{
    for (size_t i = 0; i < document->count; i++) {
        if (strcasecmp(document->items[i]->key, "name") == 0)
            return text_copy(json_string(document->items[i]));
    }
    return NULL;
}

/* A broken override may have been stricter than the built-in, so it must still hold its name. */
static char *guess_name(const struct buffer *text, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_JSON struct json *document = yaml_parse(text->data, text->length, &ignored);
    AUTO_FREE char *name =
        json_is(document, JSON_OBJECT) ? name_in_document(document) : name_by_sight(text);
    for (char *letter = name; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (name && rule_profile_name(name, &ignored))
        return STEAL(name);
    const char *base = path_base(path);
    return text_slice(base, strrchr(base, '.') - base);
}

static void read_entry(struct profile_file *entry)
{
    forget_contents(entry);
    AUTO_BUFFER struct buffer text = {0};
    AUTO_ERROR struct error error = {0};
    if (file_read(entry->path, PROFILE_SIZE_MAX, &text, &error)) {
        entry->profile = profile_parse(text.data, text.length, entry->path, &error);
        if (!entry->profile)
            error_wrap(&error, "%s", entry->path);
    }
    entry->name = entry->profile ? text_copy(entry->profile->name) : guess_name(&text, entry->path);
    entry->problem = text_copy(error.message);
}

/* Hidden files are editors' locks and brig's own half-written ones. */
static bool is_profile_file(const char *name)
{
    const char *extension = strrchr(name, '.');
    return *name != '.' && extension &&
           (strcasecmp(extension, ".yaml") == 0 || strcasecmp(extension, ".yml") == 0 ||
            strcasecmp(extension, ".json") == 0);
}

static bool list_entries(struct profile_dir *dir, struct error *error)
{
    drop_entries(dir);
    AUTO_STRLIST struct strlist names = {0};
    if (!file_list(AT_FDCWD, dir->path, &names, error))
        return error_forgive(error, ERROR_NOT_FOUND);

    for (size_t i = 0; i < names.count; i++) {
        if (!is_profile_file(names.items[i]))
            continue;
        if (dir->count == PROFILE_DIR_FILES_MAX)
            return error_set(error, ERROR_LIMIT, "%s holds more than %d profiles; remove some",
                             dir->path, PROFILE_DIR_FILES_MAX);
        ARRAY_PUSH(dir->entries, dir->count)->path = path_join(dir->path, names.items[i]);
    }
    return true;
}

bool profile_dir_refresh(struct profile_dir *dir, struct error *error)
{
    /* Each stamp is taken before the read, so a change during the read shows next time. A zero
     * stamp may also mean that the directory cannot be reached, so it settles nothing. */
    struct file_stamp stamp = file_stamp_of(dir->path);
    if (!stamp.inode || !file_stamp_equal(&stamp, &dir->stamp)) {
        dir->stamp = (struct file_stamp){0};
        if (!list_entries(dir, error))
            return false;
        dir->stamp = stamp;
    }

    for (size_t i = 0; i < dir->count; i++) {
        struct profile_file *entry = &dir->entries[i];
        stamp = file_stamp_of(entry->path);
        if (!entry->name || !file_stamp_equal(&stamp, &entry->stamp))
            read_entry(entry);
        entry->stamp = stamp;
    }
    return true;
}

const struct profile_file *profile_dir_find(const struct profile_dir *dir, const char *name)
{
    for (size_t i = 0; i < dir->count; i++) {
        if (text_equal(dir->entries[i].name, name))
            return &dir->entries[i];
    }
    return NULL;
}

bool profile_dir_check(const struct profile_dir *dir, const struct profile_file *entry,
                       struct error *error)
{
    if (entry->problem)
        return error_set(error, ERROR_INVALID, "%s", entry->problem);
    for (size_t i = 0; i < dir->count; i++) {
        const struct profile_file *other = &dir->entries[i];
        if (other != entry && text_equal(other->name, entry->name))
            return error_set(error, ERROR_INVALID,
                             "%s: %s is also named \"%s\"; rename or delete one of them",
                             entry->path, other->path, entry->name);
    }
    return true;
}
