#include "daemon/files/entries.h"

#include "common/dir.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

int entries_open_dir(int dir_fd, const char *name)
{
    return openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

mode_t entries_type(int dir_fd, const char *name)
{
    struct stat status;
    return fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ? 0 : status.st_mode & S_IFMT;
}

bool entries_read(struct entries *entries, int dir_fd, const char *path, struct error *error)
{
    AUTO_DIR DIR *dir = dir_open(dir_fd, ".", 0);
    for (const struct dirent *found; dir && (found = dir_next(dir));) {
        *ARRAY_PUSH(entries->items, entries->count) = (struct entry){
            .name = text_copy(found->d_name),
            .type = found->d_type == DT_UNKNOWN ? entries_type(dir_fd, found->d_name)
                                                : (mode_t)DTTOIF(found->d_type),
            .inode = found->d_ino,
        };
    }
    return errno == 0 || error_errno(error, "cannot list %s", *path ? path : ".");
}

void entries_clear(struct entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        memory_release(&entries->items[i].name);
    memory_release(&entries->items);
    entries->count = 0;
}

char *relative_join(const char *dir, const char *name)
{
    AUTO_BUFFER struct buffer path = {0};
    buffer_add_text(&path, dir);
    if (*dir && *name)
        buffer_add_char(&path, '/');
    buffer_add_text(&path, name);
    return buffer_steal(&path);
}

char *relative_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return text_slice(path, slash ? (size_t)(slash - path) : 0);
}

bool relative_within(const char *path, const char *dir)
{
    const char *rest = text_after(path, dir);
    return rest && (!*dir || !*rest || *rest == '/');
}

bool relative_check_depth(const char *path, struct error *error)
{
    size_t depth = 0;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        depth++;
    return depth < WALK_DEPTH_MAX ||
           error_set(error, ERROR_LIMIT, "%.200s… is more than %d directories deep; flatten it",
                     path, WALK_DEPTH_MAX);
}

size_t sorted_place(const struct strlist *list, const char *text)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(list->items[middle], text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool sorted_has(const struct strlist *list, const char *text)
{
    size_t place = sorted_place(list, text);
    return place < list->count && text_equal(list->items[place], text);
}

bool sorted_add(struct strlist *list, const char *text)
{
    size_t place = sorted_place(list, text);
    if (place < list->count && text_equal(list->items[place], text))
        return false;
    strlist_add(list, text);
    char *added = list->items[list->count - 1];
    memmove(&list->items[place + 1], &list->items[place], (list->count - 1 - place) * sizeof added);
    list->items[place] = added;
    return true;
}

bool sorted_has_below(const struct strlist *list, const char *dir)
{
    AUTO_FREE char *prefix = text_printf("%s/", dir);
    size_t place = sorted_place(list, prefix);
    return place < list->count && text_after(list->items[place], prefix);
}
