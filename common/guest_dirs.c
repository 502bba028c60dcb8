#include "common/guest_dirs.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Paths, with a NUL before and after each, so that an append which is cut short spoils no other.
 * The name has the format's version. */
#define LIST_FILE "guest-dirs.v1"
#define LIST_SIZE_MAX (64 * MIB)

enum {
    LINKS_MAX = 40 /* as many as the kernel follows */
};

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

/* Walks as the kernel would. realpath would say only where the path ends now, and a guest can point
 * a link on the way at any other program. */
const char *guest_dirs_find(const struct buffer *list, const char *path)
{
    AUTO_BUFFER struct buffer walked = {0};
    AUTO_FREE char *pending = text_copy(path);
    const char *rest = pending, *holder = NULL;

    for (int links = 0; list->length > 0 && !holder && *(rest += strspn(rest, "/"));) {
        size_t length = strcspn(rest, "/"), parent_length = walked.length;
        const char *last = strrchr(buffer_text(&walked), '/');
        char link[PATH_MAX];

        if (length == 2 && text_after(rest, ".."))
            buffer_truncate(&walked, last ? (size_t)(last - walked.data) : 0);
        else if (length != 1 || *rest != '.')
            buffer_printf(&walked, "/%.*s", (int)length, rest);
        rest += length;
        holder = find_holder(list, buffer_text(&walked));

        ssize_t size = readlink(buffer_text(&walked), link, sizeof link);
        if (size <= 0 || ++links > LINKS_MAX)
            continue;

        AUTO_FREE char *old = pending;
        rest = pending = text_printf("%.*s/%s", (int)size, link, rest);
        buffer_truncate(&walked, link[0] == '/' ? 0 : parent_length);
    }
    return holder;
}
