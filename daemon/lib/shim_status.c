#include "daemon/lib/shim_status.h"

#include "common/path.h"
#include "daemon/lib/contract/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int status_open(const char *dir, bool create, struct error *error)
{
    AUTO_FREE char *path = path_join(dir, "status");
    int fd = open(path, O_CLOEXEC | (create ? O_RDWR | O_CREAT : O_RDONLY), 0600);

    if (fd < 0)
        error_errno(error, "cannot open %s", path);
    return fd;
}

static struct flock byte_of(enum status_lock lock, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1};
}

bool status_take(int fd, enum status_lock lock, struct error *error)
{
    struct flock byte = byte_of(lock, F_WRLCK);

    if (fcntl(fd, F_SETLK, &byte) == 0)
        return true;
    if (errno == EAGAIN || errno == EACCES)
        return error_set(error, ERROR_EXISTS, "the sandbox is still running; stop it first");
    return error_errno(error, "cannot lock the sandbox's status");
}

void status_release(int fd, enum status_lock lock)
{
    struct flock byte = byte_of(lock, F_UNLCK);

    fcntl(fd, F_SETLK, &byte);
}

bool status_holder(int fd, enum status_lock lock, pid_t *holder, struct error *error)
{
    struct flock byte = byte_of(lock, F_WRLCK);

    if (fcntl(fd, F_GETLK, &byte) < 0)
        return error_errno(error, "cannot read the sandbox's status");
    *holder = byte.l_type == F_UNLCK ? 0 : byte.l_pid > 0 ? byte.l_pid : -1;
    return true;
}

int64_t status_get(int fd, enum status_figure figure)
{
    int64_t figures[STATUS_FIGURE_COUNT];
    ssize_t length = pread(fd, figures, sizeof figures, 0);

    if (length < (ssize_t)((figure + 1) * sizeof *figures) ||
        figures[STATUS_VERSION] != SHIM_VERSION)
        return -1;
    return figures[figure];
}

/* A full disk costs a stale figure, which is no reason to stop a sandbox. */
void status_set(int fd, enum status_figure figure, int64_t value)
{
    while (pwrite(fd, &value, sizeof value, figure * sizeof value) < 0 && errno == EINTR)
        continue;
}
