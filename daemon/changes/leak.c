#include "daemon/changes/leak.h"

#include "common/confined.h"
#include "common/fd.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    SECRET_LENGTH_MIN = 8 /* a shorter value turns up by chance */
};
#define SEARCH_STEP (1 * MIB)

static bool in_bytes(const char *bytes, size_t size, const struct strlist *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        size_t length = strlen(secrets->items[i]);
        if (length >= SECRET_LENGTH_MIN && memmem(bytes, size, secrets->items[i], length))
            return true;
    }
    return false;
}

/* Reads in steps that overlap by one step, which is more than any secret's length. */
static bool in_file(int root_fd, const char *path, const struct strlist *secrets)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_CLOSE int fd = confined_open(root_fd, path, O_RDONLY, 0, &ignored);
    if (fd < 0)
        return false;
    AUTO_FREE char *window = memory_resize(NULL, 2, SEARCH_STEP);
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, window, 2 * SEARCH_STEP, at)) > 0; at += SEARCH_STEP)
        if (in_bytes(window, (size_t)got, secrets))
            return true;
    return false;
}

static bool in_link(int root_fd, const char *path, const struct strlist *secrets)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer target = {0};
    struct content content;
    content_read_path(root_fd, path, PATH_MAX, &content, &target, &ignored);
    return in_bytes(buffer_text(&target), target.length, secrets);
}

bool leak_in_change(int copy_fd, const struct change *change, const struct strlist *secrets)
{
    if (secrets->count == 0 || change->guest.mode == CONTENT_ABSENT)
        return false;
    if (in_bytes(change->path, strlen(change->path), secrets))
        return true;
    return change->guest.mode == CONTENT_LINK ? in_link(copy_fd, change->path, secrets)
                                              : in_file(copy_fd, change->path, secrets);
}
