#include "common/platform.h"

#include "common/text.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

char **platform_environment(void)
{
    return environ;
}

char *platform_self_path(void)
{
    static const char replaced[] = " (deleted)";
    char target[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", target, sizeof target);
    if (length < 0)
        return NULL;
    char *path = text_slice(target, (size_t)length);
    if (text_ends_with(path, replaced))
        path[(size_t)length - strlen(replaced)] = '\0';
    return path;
}

int platform_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC);
}

int platform_unix_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

bool platform_peer_uid(int fd, uid_t *uid)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    *uid = peer.uid;
    return true;
}

char *platform_short_path(int dir_fd, const char *name)
{
    return text_printf("/proc/self/fd/%d/%s", dir_fd, name);
}

short platform_close_from(posix_spawn_file_actions_t *actions, int first)
{
    posix_spawn_file_actions_addclosefrom_np(actions, first);
    return 0;
}

int platform_exit_fd(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

struct timespec platform_modified(const struct stat *status)
{
    return status->st_mtim;
}

struct timespec platform_changed(const struct stat *status)
{
    return status->st_ctim;
}

bool platform_birth(const char *path, uint64_t *inode, struct timespec *born)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status) < 0)
        return false;
    *inode = status.stx_ino;
    *born = (struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
    return status.stx_mask & STATX_BTIME && born->tv_sec > 0;
}
