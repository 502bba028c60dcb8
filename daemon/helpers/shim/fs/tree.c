#include "daemon/helpers/shim/fs/tree.h"

#include "common/dir.h"
#include "daemon/lib/ids.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 512
};

static void walk(int dir_fd, const char *name, int depth, tree_visitor *visit, void *context)
{
    AUTO_DIR DIR *dir = dir_open(dir_fd, name, O_NOFOLLOW);

    for (const struct dirent *entry; dir && (entry = dir_next(dir));) {
        int fd = dirfd(dir);
        struct statx status;

        if (statx(fd, entry->d_name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
                  STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
            continue;
        if (visit(context, fd, entry->d_name, &status) && S_ISDIR(status.stx_mode) &&
            depth < TREE_DEPTH_MAX)
            walk(fd, entry->d_name, depth + 1, visit, context);
    }
}

void tree_walk(int dir_fd, const char *name, tree_visitor *visit, void *context)
{
    walk(dir_fd, name, 1, visit, context);
}

/* A setgid parent may give it a group that the namespace lacks, and no capability holds over such
 * a file. Its owner can still give it one that the namespace has. */
bool tree_make_root_dir(const char *path, unsigned root_id, struct error *error)
{
    if (mkdir(path, 0755) < 0)
        return errno == EEXIST || error_errno(error, "cannot make %s", path);
    if (chown(path, (uid_t)-1, IDS_USER) < 0 || chmod(path, 0755) < 0 ||
        chown(path, root_id, root_id) < 0) {
        error_errno(error, "cannot give %s to the guest's root", path);
        rmdir(path);
        return false;
    }
    return true;
}

static bool add_size(void *context, int dir_fd, const char *name, const struct statx *status)
{
    int64_t *total = context;
    unsigned names = S_ISDIR(status->stx_mode) || status->stx_nlink == 0 ? 1 : status->stx_nlink;

    (void)dir_fd, (void)name;
    *total += (int64_t)(status->stx_blocks * BLOCK_SIZE / names);
    return true;
}

int64_t tree_measure(const char *path)
{
    int64_t total = 0;

    tree_walk(AT_FDCWD, path, add_size, &total);
    return total;
}
