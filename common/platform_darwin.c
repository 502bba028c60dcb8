/* A descriptor here is briefly inheritable, which is harmless: children are spawned with
 * POSIX_SPAWN_CLOEXEC_DEFAULT. */
#include "common/platform.h"

#include <crt_externs.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <stdlib.h>
#include <sys/event.h>
#include <sys/socket.h>
#include <unistd.h>

char **platform_environment(void)
{
    return *_NSGetEnviron();
}

char *platform_self_path(void)
{
    char path[PATH_MAX];
    uint32_t size = sizeof path;
    return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
}

static int close_on_exec(int fd)
{
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

int platform_pipe(int ends[2])
{
    if (pipe(ends) < 0)
        return -1;
    close_on_exec(ends[0]);
    close_on_exec(ends[1]);
    return 0;
}

int platform_unix_socket(void)
{
    return close_on_exec(socket(AF_UNIX, SOCK_STREAM, 0));
}

bool platform_peer_uid(int fd, uid_t *uid)
{
    gid_t gid;
    return getpeereid(fd, uid, &gid) == 0;
}

char *platform_short_path(int dir_fd, const char *name)
{
    (void)dir_fd;
    (void)name;
    return NULL;
}

short platform_close_from(posix_spawn_file_actions_t *actions, int first)
{
    (void)actions;
    (void)first;
    return POSIX_SPAWN_CLOEXEC_DEFAULT;
}

int platform_exit_fd(pid_t pid)
{
    int queue = kqueue();
    struct kevent watch;
    EV_SET(&watch, pid, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, NULL);
    if (queue < 0 || kevent(queue, &watch, 1, NULL, 0, NULL) == 0)
        return queue;

    /* A child that has already ended cannot be watched, so the queue is made readable by hand. */
    bool has_ended = errno == ESRCH;
    EV_SET(&watch, 0, EVFILT_USER, EV_ADD, NOTE_TRIGGER, 0, NULL);
    if (has_ended && kevent(queue, &watch, 1, NULL, 0, NULL) == 0)
        return queue;
    close(queue);
    return -1;
}

struct timespec platform_modified(const struct stat *status)
{
    return status->st_mtimespec;
}

struct timespec platform_changed(const struct stat *status)
{
    return status->st_ctimespec;
}

bool platform_birth(const char *path, uint64_t *inode, struct timespec *born)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return false;
    *inode = status.st_ino;
    *born = status.st_birthtimespec;
    return born->tv_sec > 0;
}
