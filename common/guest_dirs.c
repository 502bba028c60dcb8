#include "common/guest_dirs.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* Paths, with a NUL before and after each, so that an append which is cut short spoils no other.
 * The name has the format's version. */
#define LIST_FILE "guest-dirs.v1"
#define LIST_SIZE_MAX (64 * MIB)

bool guest_dirs_read(const char *state_dir, struct buffer *list, struct error *error)
{
    AUTO_FREE char *path = path_join(state_dir, LIST_FILE);

    return file_read(path, LIST_SIZE_MAX, list, error) || error_forgive(error, ERROR_NOT_FOUND) ||
           error_wrap(error, "cannot tell which directories guests can write");
}

static const char *find_holder(const struct buffer *list, const char *real_path)
{
    for (size_t at = 0; at < list->length; at += strlen(list->data + at) + 1) {
        const char *dir = list->data + at;

        if (dir[0] == '/' && dir[1] && path_within(real_path, dir))
            return dir;
    }
    return NULL;
}

bool guest_dirs_add(const char *state_dir, const char *dir, struct error *error)
{
    AUTO_BUFFER struct buffer list = {0};

    if (!guest_dirs_read(state_dir, &list, error))
        return false;
    if (find_holder(&list, dir))
        return true;

    AUTO_BUFFER struct buffer entry = {0};
    buffer_add_char(&entry, '\0');
    buffer_add(&entry, dir, strlen(dir) + 1);

    AUTO_FREE char *path = path_join(state_dir, LIST_FILE);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, "cannot open %s", path);
    return fd_write_all(fd, entry.data, entry.length, error) || error_wrap(error, "%s", path);
}

struct search {
    const struct buffer *list;
    const char *holder;
};

static bool is_outside(void *context, const char *place, bool is_link)
{
    struct search *search = context;

    (void)is_link;
    search->holder = find_holder(search->list, place);
    return !search->holder;
}

/* realpath would say only where the path ends now, and a guest can point a link on the way at any
 * other program. */
const char *guest_dirs_find(const struct buffer *list, const char *path)
{
    struct search search = {list};

    if (list->length > 0)
        free(path_trace("/", path, is_outside, &search));
    return search.holder;
}
