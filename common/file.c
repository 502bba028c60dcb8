#include "common/file.h"

#include "common/dir.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

/* Each level holds a descriptor and some of a thread's stack. */
enum {
    TREE_DEPTH_MAX = 512
};

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    /* Without O_NONBLOCK, opening a FIFO that has no writer would never return. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return error_errno(error, "cannot read %s", path);
    return fd_read_all(fd, limit, out, error) || error_wrap(error, "%s", path);
}

static bool write_new(int dir_fd, const char *path, const struct buffer *contents, mode_t mode,
                      enum file_durability durability, struct error *error)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, "cannot create it");
    if (!fd_write_all(fd, contents->data, contents->length, error))
        return false;
    if (fchmod(fd, mode) < 0 || (durability == FILE_DURABLE && fsync(fd) < 0))
        return error_errno(error, "cannot save it");
    return true;
}

static bool sync_dir(int dir_fd, const char *path)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

bool file_replace(int dir_fd, const char *path, const struct buffer *contents, mode_t mode,
                  enum file_durability durability, struct error *error)
{
    uint64_t unique;
    if (getentropy(&unique, sizeof unique) < 0)
        return error_errno(error, "cannot get random bytes");
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *draft = text_printf("%s/.brig-%016" PRIx64 ".tmp", parent, unique);

    bool replaced =
        write_new(dir_fd, draft, contents, mode, durability, error) &&
        (renameat(dir_fd, draft, dir_fd, path) == 0 || error_errno(error, "cannot replace it"));
    if (!replaced) {
        unlinkat(dir_fd, draft, 0);
        return error_wrap(error, "%s", path);
    }
    if (durability == FILE_DURABLE && !sync_dir(dir_fd, parent))
        return error_errno(error, "cannot flush %s", parent);
    return true;
}

bool file_make_dirs(const char *path, mode_t mode, struct error *error)
{
    if (mkdir(path, mode) == 0)
        return true;
    if (errno == ENOENT) {
        AUTO_FREE char *parent = path_parent(path);
        if (strcmp(parent, path) != 0 && !file_make_dirs(parent, mode, error))
            return false;
        if (mkdir(path, mode) == 0)
            return true;
    }
    struct stat status;
    if (errno == EEXIST && stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return true;
        errno = ENOTDIR;
    }
    return error_errno(error, "cannot make the directory %s", path);
}

bool file_list(int dir_fd, const char *path, struct strlist *names, struct error *error)
{
    AUTO_DIR DIR *dir = dir_open(dir_fd, *path ? path : ".", 0);
    for (const struct dirent *entry; dir && (entry = dir_next(dir));)
        strlist_add(names, entry->d_name);
    bool listed = errno == 0 || error_errno(error, "cannot list %s", path);
    strlist_sort(names);
    return listed;
}

/* An error names the entry that could not be removed, and not the way to it. */
static bool remove_entry(int dir_fd, const char *name, int depth, struct error *error);

static bool empty_dir(int dir_fd, const char *name, mode_t mode, int depth, struct error *error)
{
    if (depth == TREE_DEPTH_MAX)
        return error_set(error, ERROR_LIMIT, "it is over %d directories deep", TREE_DEPTH_MAX);
    /* Package managers leave read-only directories. */
    if ((mode & S_IRWXU) != S_IRWXU && fchmodat(dir_fd, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(error, "%s", path_base(name));
    AUTO_CLOSE int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "%s", path_base(name));

    AUTO_STRLIST struct strlist names = {0};
    if (!file_list(fd, ".", &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!remove_entry(fd, names.items[i], depth + 1, error))
            return false;
    return true;
}

static bool remove_entry(int dir_fd, const char *name, int depth, struct error *error)
{
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT || error_errno(error, "%s", path_base(name));
    bool is_dir = S_ISDIR(status.st_mode);
    if (is_dir && !empty_dir(dir_fd, name, status.st_mode, depth, error))
        return false;
    if (unlinkat(dir_fd, name, is_dir ? AT_REMOVEDIR : 0) < 0 && errno != ENOENT)
        return error_errno(error, "%s", path_base(name));
    return true;
}

bool file_remove_tree(int dir_fd, const char *path, struct error *error)
{
    return remove_entry(dir_fd, path, 0, error) || error_wrap(error, "cannot remove %s", path);
}

int file_lock(const char *path, int operation, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) {
        error_errno(error, "cannot open %s", path);
        return -1;
    }
    while (flock(fd, operation) < 0) {
        if (errno == EINTR)
            continue;
        if (errno == EWOULDBLOCK)
            error_set(error, ERROR_EXISTS, "another process holds %s", path);
        else
            error_errno(error, "cannot lock %s", path);
        return -1;
    }
    return fd_steal(&fd);
}

static int64_t to_ns(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

struct file_stamp file_stamp_from(const struct stat *status)
{
    return (struct file_stamp){
        .device = (uint64_t)status->st_dev,
        .inode = status->st_ino,
        .size = (uint64_t)status->st_size,
        .modified_ns = to_ns(platform_modified(status)),
        .changed_ns = to_ns(platform_changed(status)),
    };
}

struct file_stamp file_stamp_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? file_stamp_from(&status) : (struct file_stamp){0};
}

bool file_stamp_equal(const struct file_stamp *a, const struct file_stamp *b)
{
    return a->device == b->device && a->inode == b->inode && a->size == b->size &&
           a->modified_ns == b->modified_ns && a->changed_ns == b->changed_ns;
}
