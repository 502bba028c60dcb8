#include "daemon/changes/tips.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/files/entries.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHA1_HEX_LENGTH = 40,
    SHA256_HEX_LENGTH = 64,
};

#define REF_FILE_MAX (8 * KIB)
#define PACKED_REFS_MAX (64 * MIB)

void tips_clear(struct tips *tips)
{
    for (size_t i = 0; i < tips->count; i++) {
        memory_release(&tips->items[i].name);
        memory_release(&tips->items[i].object);
    }
    memory_release(&tips->items);
    tips->count = 0;
}

static size_t object_length(const char *text)
{
    size_t length = strspn(text, "0123456789abcdef");
    return length == SHA1_HEX_LENGTH || length == SHA256_HEX_LENGTH ? length : 0;
}

static void add_tip(struct tips *tips, const char *name, const char *text)
{
    size_t length = object_length(text);
    if (length > 0)
        *ARRAY_PUSH(tips->items, tips->count) =
            (struct tip){text_copy(name), text_slice(text, length)};
}

static int compare_tips(const void *left, const void *right)
{
    const struct tip *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static void sort_tips(struct tips *tips)
{
    if (tips->count > 1)
        qsort(tips->items, tips->count, sizeof *tips->items, compare_tips);
}

/* Among the first `count`, which are sorted. */
static const struct tip *find_tip(const struct tips *tips, size_t count, const char *name)
{
    const struct tip key = {(char *)name};
    return count ? bsearch(&key, tips->items, count, sizeof key, compare_tips) : NULL;
}

static bool is_no_ref(struct error *error)
{
    return error_forgive(error, ERROR_NOT_FOUND) || error_forgive(error, ERROR_REFUSED);
}

static bool read_loose(struct tips *tips, int git_fd, const char *dir, struct error *error)
{
    AUTO_ENTRIES struct entries entries = {0};
    if (!relative_check_depth(dir, error))
        return false;
    AUTO_CLOSE int fd = confined_open_dir(git_fd, dir, false, error);
    if (fd < 0 || !entries_read(&entries, fd, dir, error))
        return is_no_ref(error);

    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        AUTO_FREE char *name = relative_join(dir, entry->name);
        AUTO_BUFFER struct buffer text = {0};
        if (S_ISDIR(entry->type)
                ? !read_loose(tips, git_fd, name, error)
                : !confined_read(fd, entry->name, REF_FILE_MAX, &text, error) && !is_no_ref(error))
            return false;
        add_tip(tips, name, buffer_text(&text));
    }
    return true;
}

/* A loose ref overrides a packed one. */
static bool read_packed(struct tips *tips, int git_fd, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_STRLIST struct strlist lines = {0};
    if (!confined_read(git_fd, "packed-refs", PACKED_REFS_MAX, &text, error))
        return is_no_ref(error);
    strlist_split(&lines, buffer_text(&text), "\n");

    size_t loose_count = tips->count;
    for (size_t i = 0; i < lines.count; i++) {
        const char *name = text_after(lines.items[i] + object_length(lines.items[i]), " ");
        if (name && text_after(name, "refs/") && !find_tip(tips, loose_count, name))
            add_tip(tips, name, lines.items[i]);
    }
    return true;
}

static bool read_head(struct tips *tips, int root_fd, const char *head_file, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!confined_read(root_fd, head_file, REF_FILE_MAX, &text, error))
        return is_no_ref(error);
    AUTO_FREE char *line = text_trim(buffer_steal(&text));
    const char *branch = text_after(line, "ref: ");
    const struct tip *tip = branch ? find_tip(tips, tips->count, branch) : NULL;
    AUTO_FREE char *object = text_copy(tip ? tip->object : line);
    add_tip(tips, "HEAD", object);
    return true;
}

bool tips_read(struct tips *tips, int root_fd, const char *git_dir, const char *head_file,
               struct error *error)
{
    AUTO_CLOSE int git_fd = confined_open_dir(root_fd, git_dir, false, error);
    if (git_fd < 0)
        return is_no_ref(error);
    if (!read_loose(tips, git_fd, "refs", error))
        return false;
    sort_tips(tips);
    if (!read_packed(tips, git_fd, error))
        return false;
    sort_tips(tips);
    if (!read_head(tips, root_fd, head_file, error))
        return false;
    sort_tips(tips);
    return true;
}

void tips_add_objects(const struct tips *tips, struct strlist *objects)
{
    for (size_t i = 0; i < tips->count; i++)
        strlist_add(objects, tips->items[i].object);
    strlist_sort(objects);
}
