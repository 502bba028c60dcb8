#include "daemon/helpers/shim/fs/mounts.h"

#include "common/fd.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BY_DESCRIPTOR (MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH)

int mounts_open_source(const char *path, struct error *error)
{
    struct open_how how = {
        .flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
        .resolve = RESOLVE_NO_SYMLINKS,
    };
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);

    if (fd < 0 && (errno == ELOOP || errno == ENOTDIR))
        error_set(error, ERROR_REFUSED,
                  "%s is no longer a plain directory, so it is not mounted; see what has replaced "
                  "it or one of its parents",
                  path);
    else if (fd < 0)
        error_errno(error, "cannot open %s", path);
    return fd;
}

bool mounts_bind(int source_fd, int target_fd, enum mount_access access, struct error *error)
{
    /* A copy starts out as a peer of its source, and mounts on it would show up there too. */
    struct mount_attr attributes = {
        .attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
                    (access == MOUNT_READ_ONLY ? MOUNT_ATTR_RDONLY : 0),
        .propagation = MS_PRIVATE,
    };
    AUTO_CLOSE int tree = open_tree(source_fd, "",
                                    OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH |
                                        AT_RECURSIVE | AT_SYMLINK_NOFOLLOW);

    if (tree < 0 ||
        mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes, sizeof attributes) < 0 ||
        move_mount(tree, "", target_fd, "", BY_DESCRIPTOR) < 0)
        return error_errno(error, "cannot make a bind mount");
    return true;
}

int mounts_tmpfs(int target_fd, int64_t size_bytes, unsigned mode, unsigned owner,
                 struct error *error)
{
    AUTO_FREE char *size_text = text_printf("%" PRId64, size_bytes);
    AUTO_FREE char *mode_text = text_printf("%o", mode);
    AUTO_FREE char *owner_text = text_printf("%u", owner);
    AUTO_CLOSE int context = fsopen("tmpfs", FSOPEN_CLOEXEC);
    AUTO_CLOSE int tree = -1;
    int root = -1;

    if (context >= 0 && fsconfig(context, FSCONFIG_SET_STRING, "size", size_text, 0) == 0 &&
        fsconfig(context, FSCONFIG_SET_STRING, "mode", mode_text, 0) == 0 &&
        fsconfig(context, FSCONFIG_SET_STRING, "uid", owner_text, 0) == 0 &&
        fsconfig(context, FSCONFIG_SET_STRING, "gid", owner_text, 0) == 0 &&
        fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        tree = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
    if (tree >= 0 && move_mount(tree, "", target_fd, "", BY_DESCRIPTOR) == 0)
        root = openat(tree, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        error_errno(error, "cannot mount a tmpfs");
    return root;
}
