#include "common/confined.h"

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool refuse(const char *path, size_t length, mode_t mode, const char *wanted,
                   struct error *error)
{
    const char *kind = S_ISLNK(mode)    ? "a symbolic link"
                       : S_ISFIFO(mode) ? "a FIFO"
                       : S_ISDIR(mode)  ? "a directory"
                       : S_ISREG(mode)  ? "a file"
                                        : "a device or socket";
    return error_set(error, ERROR_REFUSED, "%.*s is %s where %s belongs; remove it to go on",
                     (int)length, path, kind, wanted);
}

/* Says why `name`, which ends the first `length` bytes of `path`, did not open as a `type`. */
static int explain(int dir_fd, const char *name, const char *path, size_t length, mode_t type,
                   struct error *error)
{
    struct stat status;
    error_errno(error, "cannot open %.*s", (int)length, path);
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        (status.st_mode & S_IFMT) != type)
        refuse(path, length, status.st_mode, type == S_IFDIR ? "a directory" : "a file", error);
    return -1;
}

/* Opens the directory named by the first `length` bytes of `path`, one part at a time. */
static int walk(int root_fd, const char *path, size_t length, bool create, struct error *error)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    if (*path && !path_is_plain(path)) {
        error_set(error, ERROR_REFUSED, "%s is not a plain relative path", path);
        return -1;
    }
    AUTO_CLOSE int fd = length == 0 ? openat(root_fd, ".", flags) : -1;
    if (length == 0 && fd < 0)
        return explain(root_fd, ".", ".", 1, S_IFDIR, error);

    for (size_t start = 0, end; start < length; start = end + 1) {
        end = start + strcspn(path + start, "/");
        AUTO_FREE char *name = text_slice(path + start, end - start);
        int parent_fd = start == 0 ? root_fd : fd;
        int next = openat(parent_fd, name, flags);
        if (next < 0 && errno == ENOENT && create &&
            (mkdirat(parent_fd, name, 0755) == 0 || errno == EEXIST))
            next = openat(parent_fd, name, flags);
        if (next < 0)
            return explain(parent_fd, name, path, end, S_IFDIR, error);
        fd_close(&fd);
        fd = next;
    }
    return fd_steal(&fd);
}

int confined_open_parent(int root_fd, const char *path, bool create, struct error *error)
{
    const char *slash = strrchr(path, '/');
    return walk(root_fd, path, slash ? (size_t)(slash - path) : 0, create, error);
}

int confined_open_dir(int root_fd, const char *path, bool create, struct error *error)
{
    return walk(root_fd, path, strlen(path), create, error);
}

int confined_open(int root_fd, const char *path, int flags, mode_t mode, struct error *error)
{
    AUTO_CLOSE int dir_fd = confined_open_parent(root_fd, path, flags & O_CREAT, error);
    if (dir_fd < 0)
        return -1;
    const char *name = path_base(path);
    flags |= O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    AUTO_CLOSE int fd = openat(dir_fd, name, flags, mode);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return explain(dir_fd, name, path, strlen(path), S_IFREG, error);
    if (!S_ISREG(status.st_mode)) {
        refuse(path, strlen(path), status.st_mode, "a file", error);
        return -1;
    }
    return fd_steal(&fd);
}

bool confined_stat(int root_fd, const char *path, struct stat *status, struct error *error)
{
    AUTO_CLOSE int dir_fd = confined_open_parent(root_fd, path, false, error);
    if (dir_fd < 0)
        return false;
    if (fstatat(dir_fd, *path ? path_base(path) : ".", status, AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(error, "cannot look at %s", path);
    return true;
}

bool confined_read(int root_fd, const char *path, size_t limit, struct buffer *out,
                   struct error *error)
{
    AUTO_CLOSE int fd = confined_open(root_fd, path, O_RDONLY, 0, error);
    return fd >= 0 && (fd_read_all(fd, limit, out, error) || error_wrap(error, "%s", path));
}

bool confined_replace(int root_fd, const char *path, const struct buffer *contents, mode_t mode,
                      struct error *error)
{
    AUTO_CLOSE int dir_fd = confined_open_parent(root_fd, path, true, error);
    if (dir_fd < 0)
        return false;
    const char *name = path_base(path);
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(status.st_mode))
        return refuse(path, strlen(path), status.st_mode, "a file", error);
    return file_replace(dir_fd, name, contents, mode, FILE_VOLATILE, error);
}
