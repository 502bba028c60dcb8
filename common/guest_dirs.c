#include "common/guest_dirs.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Entries are "IDENTITY PATH", with a NUL before and after each, so that an append which is cut
 * short spoils no other. The name has the format's version. */
#define LIST_FILE "guest-dirs.v1"
#define LIST_SIZE_MAX (64 * MIB)

bool guest_dirs_read(const char *state_dir, struct buffer *list, struct error *error)
{
    AUTO_FREE char *path = path_join(state_dir, LIST_FILE);

    return file_read(path, LIST_SIZE_MAX, list, error) || error_forgive(error, ERROR_NOT_FOUND) ||
           error_wrap(error, "cannot tell which directories guests can write");
}

/* What tells a directory again after it has been moved, or NULL. The device is no part of it, since
 * its number can change with a reboot. */
static char *identity_of(const char *path)
{
    uint64_t inode = 0;
    struct timespec born = {0};

    if (!platform_birth(path, &inode, &born))
        return NULL;
    return text_printf("%" PRIu64 ":%lld.%ld ", inode, (long long)born.tv_sec, born.tv_nsec);
}

static const char *find_holder(const struct buffer *list, const char *place)
{
    AUTO_FREE char *identity = identity_of(place);

    for (size_t at = 0; at < list->length; at += strlen(list->data + at) + 1) {
        const char *entry = list->data + at;
        const char *dir = strchr(entry, '/');

        if (dir && dir[1] && (path_within(place, dir) || (identity && text_after(entry, identity))))
            return dir;
    }
    return NULL;
}

bool guest_dirs_add(const char *state_dir, const char *dir, struct error *error)
{
    AUTO_FREE char *identity = identity_of(dir);
    AUTO_BUFFER struct buffer entry = {0};
    AUTO_BUFFER struct buffer list = {0};

    buffer_add_char(&entry, '\0');
    buffer_printf(&entry, "%s%s", identity ? identity : "", dir);
    buffer_add_char(&entry, '\0');
    if (!guest_dirs_read(state_dir, &list, error))
        return false;
    if (memmem(buffer_text(&list), list.length, entry.data, entry.length))
        return true;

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
