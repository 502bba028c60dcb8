#include "daemon/changes/base.h"

#include "common/path.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define BASE_HEADER "brig review base 1\n"
#define BASE_SIZE_MAX (1024 * MIB)

/* After the header come these, each followed by its path and a NUL. The file never leaves the
 * machine, and `diff` reads all of it, so it is in the machine's own byte order. */
struct base_record {
    struct file_stamp stamp;
    uint64_t size;
    uint64_t mode;
    char digest[DIGEST_HEX_LENGTH];
};

void base_clear(struct base *base)
{
    for (size_t i = 0; i < base->count; i++)
        memory_release(&base->entries[i].path);
    memory_release(&base->entries);
    *base = (struct base){0};
}

/* The first sorted entry that is not before `path`, or NULL. */
static struct base_entry *find_from(const struct base *base, const char *path)
{
    size_t low = 0, high = base->sorted_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(base->entries[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < base->sorted_count ? &base->entries[low] : NULL;
}

struct base_entry *base_find(const struct base *base, const char *path)
{
    struct base_entry *entry = find_from(base, path);
    return entry && text_equal(entry->path, path) ? entry : NULL;
}

bool base_has_below(const struct base *base, const char *dir)
{
    AUTO_FREE char *prefix = text_printf("%s/", dir);
    const struct base_entry *entry = find_from(base, prefix);
    return entry && text_after(entry->path, prefix);
}

struct base_entry *base_set(struct base *base, const char *path, const struct content *content)
{
    struct base_entry *entry = base_find(base, path);
    if (!entry) {
        entry = ARRAY_PUSH(base->entries, base->count);
        entry->path = text_copy(path);
    }
    entry->content = *content;
    entry->stamp = (struct file_stamp){0};
    base->is_changed = true;
    return entry;
}

static int compare_entries(const void *left, const void *right)
{
    const struct base_entry *a = left, *b = right;
    return strcmp(a->path, b->path);
}

void base_sort(struct base *base)
{
    if (base->count > base->sorted_count)
        qsort(base->entries, base->count, sizeof *base->entries, compare_entries);
    base->sorted_count = base->count;
}

static bool parse_entry(struct base *base, const struct buffer *bytes, size_t *at)
{
    struct base_record record;
    if (bytes->length - *at <= sizeof record)
        return false;
    memcpy(&record, bytes->data + *at, sizeof record);
    const char *path = bytes->data + *at + sizeof record;
    *at += sizeof record + strlen(path) + 1;
    if (*at > bytes->length || !path_is_plain(path) ||
        (record.mode != CONTENT_FILE && record.mode != CONTENT_PROGRAM &&
         record.mode != CONTENT_LINK) ||
        (base->count > 0 && strcmp(base->entries[base->count - 1].path, path) >= 0))
        return false;

    struct base_entry *entry = ARRAY_PUSH(base->entries, base->count);
    *entry = (struct base_entry){text_copy(path), {record.mode, record.size}, record.stamp};
    memcpy(entry->content.digest.hex, record.digest, sizeof record.digest);
    return true;
}

bool base_parse(struct base *base, const struct buffer *bytes, struct error *error)
{
    bool is_sound = text_after(buffer_text(bytes), BASE_HEADER);
    for (size_t at = strlen(BASE_HEADER); is_sound && at < bytes->length;)
        is_sound = parse_entry(base, bytes, &at);
    base->sorted_count = base->count;
    return is_sound ||
           error_set(error, ERROR_INVALID, "it is damaged, or is from another version of brig");
}

bool base_load(struct base *base, const char *path, struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    return file_read(path, BASE_SIZE_MAX, &bytes, error) &&
           (base_parse(base, &bytes, error) || error_wrap(error, "%s", path));
}

bool base_save(struct base *base, const char *path, enum file_durability durability,
               struct error *error)
{
    if (!base->is_changed)
        return true;
    base_sort(base);
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_add_text(&bytes, BASE_HEADER);
    for (size_t i = 0; i < base->count; i++) {
        const struct base_entry *entry = &base->entries[i];
        if (entry->content.mode == CONTENT_ABSENT)
            continue;
        struct base_record record = {entry->stamp, entry->content.size, entry->content.mode};
        memcpy(record.digest, entry->content.digest.hex, sizeof record.digest);
        buffer_add(&bytes, &record, sizeof record);
        buffer_add(&bytes, entry->path, strlen(entry->path) + 1);
    }
    base->is_changed = !file_replace(AT_FDCWD, path, &bytes, 0600, durability, error);
    return !base->is_changed;
}
