#include "common/socket.h"

#include "common/fd.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    char space[CMSG_SPACE(SOCKET_FDS_MAX * sizeof(int))];
    struct cmsghdr header;
};

bool socket_pair(int type, int *ours, int *theirs, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot make a socket pair");
    *ours = ends[0];
    *theirs = ends[1];
    return true;
}

/* The length is exact, without padding, so the kernel delivers no more than `fd_count`. */
static struct msghdr message_of(struct iovec *data, union control *control, size_t fd_count)
{
    assert(fd_count <= SOCKET_FDS_MAX);
    return (struct msghdr){
        .msg_iov = data,
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = fd_count > 0 ? CMSG_LEN(fd_count * sizeof(int)) : 0,
    };
}

static void close_all(int *fds, size_t fd_count)
{
    for (size_t i = 0; i < fd_count; i++)
        fd_close(&fds[i]);
}

bool socket_send(int fd, const void *data, size_t length, const int *fds, size_t fd_count,
                 struct error *error)
{
    union control control = {0};
    struct iovec vector = {(void *)data, length};
    struct msghdr message = message_of(&vector, &control, fd_count);

    control.header.cmsg_len = message.msg_controllen;
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    if (fd_count > 0)
        memcpy(control.space + CMSG_LEN(0), fds, fd_count * sizeof(int));
    return TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL)) >= 0 ||
           error_errno(error, "cannot send a message");
}

ssize_t socket_receive(int fd, void *data, size_t size, int *fds, size_t fd_count,
                       struct error *error)
{
    union control control = {0};
    struct iovec vector = {data, size};
    struct msghdr message = message_of(&vector, &control, fd_count);
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(fd, &message, MSG_CMSG_CLOEXEC));

    for (size_t i = 0; i < fd_count; i++)
        fds[i] = -1;
    if (fd_count > 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, control.space + CMSG_LEN(0), control.header.cmsg_len - CMSG_LEN(0));

    if (length == 0 || (length < 0 && errno == ECONNRESET))
        error_set(error, ERROR_UNAVAILABLE, "the connection has ended");
    else if (length < 0)
        error_errno(error, "cannot receive a message");
    else if (message.msg_flags & MSG_TRUNC)
        error_set(error, ERROR_LIMIT, "a message is larger than %zu bytes", size);
    else
        return length;
    close_all(fds, fd_count);
    return -1;
}

bool socket_send_fds(int fd, const int *fds, size_t fd_count, struct error *error)
{
    return socket_send(fd, "", 1, fds, fd_count, error);
}

bool socket_receive_fds(int fd, int *fds, size_t fd_count, struct error *error)
{
    char carrier;

    if (socket_receive(fd, &carrier, 1, fds, fd_count, error) < 0)
        return false;
    if (fds[fd_count - 1] >= 0)
        return true;
    close_all(fds, fd_count);
    return error_set(error, ERROR_INVALID, "expected %zu descriptors", fd_count);
}
