#include "daemon/helpers/shim/view/cover.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/private_config.h"
#include "daemon/helpers/shim/fs/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MASK_EMPTY "empty"
/* For a tracked file: git then fails to add it, where it would commit an empty one. */
#define MASK_UNREADABLE "unreadable"

struct cover {
    char *path;
    enum finding_kind kind;
    bool tracked;
    char *link; /* for a configuration: the name among the masks of the link to its copy */
};

/* An entry, through one of the two mounts. */
struct place {
    int fd; /* -1 when it is gone */
    bool is_directory;
    bool is_mount;
};

static void place_close(struct place *place)
{
    fd_close(&place->fd);
}

#define AUTO_PLACE CLEANUP(place_close)

static bool place_open(struct place *place, int root_fd, const char *path, struct error *error)
{
    struct open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                           .resolve = RESOLVE_NO_SYMLINKS};
    struct statx status;
    *place = (struct place){.fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how)};
    if (place->fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
        return true;
    if (place->fd < 0 || statx(place->fd, "", AT_EMPTY_PATH, STATX_TYPE, &status) < 0)
        return error_errno(error, "cannot look at %s", path);
    place->is_directory = S_ISDIR(status.stx_mode);
    place->is_mount = status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
    return true;
}

int covers_open_masks(const char *instance_dir, struct error *error)
{
    AUTO_FREE char *dir = layout_path(instance_dir, "masks");
    if (!file_remove_tree(AT_FDCWD, dir, error) || !file_make_dirs(dir, 0700, error))
        return -1;
    AUTO_CLOSE int fd = entries_open_dir(AT_FDCWD, dir);
    if (fd >= 0 && mknodat(fd, MASK_EMPTY, S_IFREG | 0444, 0) == 0 &&
        mknodat(fd, MASK_UNREADABLE, S_IFREG, 0) == 0)
        return fd_steal(&fd);
    error_errno(error, "cannot fill %s", dir);
    return -1;
}

/* Each hidden directory gets one of its own: a VM's kernel will not have one in two places. */
static int open_empty_dir(const struct covers *covers)
{
    AUTO_FREE char *path = layout_path(covers->instance_dir, "masks/XXXXXX");
    return mkdtemp(path) ? open(path, O_PATH | O_CLOEXEC) : -1;
}

static int open_mask(const struct covers *covers, const struct cover *cover,
                     const struct place *place)
{
    if (cover->kind == FOUND_HIDDEN && place->is_directory)
        return open_empty_dir(covers);
    if (cover->kind == FOUND_PROTECTED || place->is_directory)
        return fcntl(place->fd, F_DUPFD_CLOEXEC, 0);
    const char *name = cover->kind == FOUND_CONFIG ? cover->link
                       : cover->tracked            ? MASK_UNREADABLE
                                                   : MASK_EMPTY;
    return openat(covers->masks_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

/* ENOENT means that the entry has been replaced again, which is an event of its own. */
static bool bind_over(int source_fd, const struct place *place, enum mount_access access,
                      const char *path, struct error *error)
{
    return mounts_bind(source_fd, place->fd, access, error) ||
           error_forgive(error, ERROR_NOT_FOUND) || error_wrap(error, "cannot cover %s", path);
}

static bool pin_parents(const struct covers *covers, const char *path, struct error *error)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        AUTO_FREE char *dir = text_slice(path, (size_t)(slash - path));
        AUTO_PLACE struct place place;
        if (!place_open(&place, covers->lower_fd, dir, error) ||
            (place.fd >= 0 && !place.is_mount &&
             !bind_over(place.fd, &place, MOUNT_WRITABLE, dir, error)))
            return false;
    }
    return true;
}

/* A new cover goes on even where the host has a mount of its own. */
static bool mount_cover(const struct covers *covers, const struct cover *cover, bool is_new,
                        struct error *error)
{
    AUTO_PLACE struct place place;
    if (!place_open(&place, covers->upper_fd, cover->path, error))
        return false;
    if (place.fd < 0 || (place.is_mount && !is_new))
        return true;
    AUTO_CLOSE int mask_fd = open_mask(covers, cover, &place);
    if (mask_fd < 0)
        return error_errno(error, "cannot make a cover for %s", cover->path);
    return bind_over(mask_fd, &place, MOUNT_READ_ONLY, cover->path, error) &&
           pin_parents(covers, cover->path, error);
}

static size_t find_place(const struct covers *covers, const char *path, bool *found)
{
    size_t low = 0, high = covers->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(covers->items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *found = low < covers->count && text_equal(covers->items[low].path, path);
    return low;
}

/* Git saves a configuration by renaming over it, which a mount point forbids. But it follows a link
 * first, and a link can be mounted over a file. */
static bool link_config(const struct covers *covers, struct cover *cover, struct error *error)
{
    AUTO_FREE char *name =
        private_config_update(covers->scan, covers->instance_dir, cover->path, error);
    if (!name || cover->link)
        return name != NULL;
    AUTO_FREE char *copy = text_printf(LAYOUT_GUEST_DIR "/" PRIVATE_CONFIG_DIR "/%s", name);
    cover->link = STEAL(name);
    return symlinkat(copy, covers->masks_fd, cover->link) == 0 || errno == EEXIST ||
           error_errno(error, "cannot link %s to its copy", cover->path);
}

bool covers_add(struct covers *covers, const struct finding *finding, struct error *error)
{
    bool is_known;
    size_t at = find_place(covers, finding->path, &is_known);
    if (!is_known) {
        ARRAY_PUSH(covers->items, covers->count);
        memmove(&covers->items[at + 1], &covers->items[at],
                (covers->count - 1 - at) * sizeof *covers->items);
        covers->items[at] =
            (struct cover){text_copy(finding->path), finding->kind, finding->tracked};
    }
    struct cover *cover = &covers->items[at];
    bool is_new = !is_known || finding->kind < cover->kind;
    if (is_new)
        cover->kind = finding->kind;

    if (finding->kind == FOUND_CONFIG && !link_config(covers, cover, error))
        return false;
    if (!mount_cover(covers, cover, is_new, error))
        return false;

    /* The guest can spoil its own list, and then only its own `git status` suffers. */
    AUTO_ERROR struct error ignored = {0};
    if (is_new && cover->kind == FOUND_HIDDEN)
        private_config_exclude(covers->scan, covers->instance_dir, cover->path, &ignored);
    return true;
}

bool covers_restore(struct covers *covers, const char *path, struct error *error)
{
    bool is_known;
    size_t at = find_place(covers, path, &is_known);
    return !is_known || mount_cover(covers, &covers->items[at], false, error);
}

bool covers_lift(struct covers *covers, const char *path, struct error *error)
{
    bool is_known;
    size_t at = find_place(covers, path, &is_known);
    if (!is_known)
        return true;
    AUTO_PLACE struct place place;
    if (!place_open(&place, covers->upper_fd, path, error))
        return false;
    AUTO_FREE char *mount = text_printf("/proc/self/fd/%d", place.fd);
    if (place.is_mount && umount2(mount, MNT_DETACH) < 0)
        return error_errno(error, "cannot uncover %s", path);

    memory_release(&covers->items[at].path);
    memory_release(&covers->items[at].link);
    memmove(&covers->items[at], &covers->items[at + 1],
            (--covers->count - at) * sizeof *covers->items);
    return true;
}
