#include "daemon/lib/channel/descriptors.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct parcel {
    char byte;
    struct iovec vector;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(DESCRIPTORS_MAX * sizeof(int))];
};

static void parcel_init(struct parcel *parcel, size_t count)
{
    *parcel = (struct parcel){
        .vector = {.iov_base = &parcel->byte, .iov_len = 1},
        .message = {.msg_iov = &parcel->vector,
                    .msg_iovlen = 1,
                    .msg_control = parcel->control,
                    .msg_controllen = CMSG_SPACE(count * sizeof(int))},
    };
}

bool descriptors_send(int socket_fd, const int *fds, size_t count, struct error *error)
{
    struct parcel parcel;
    struct cmsghdr *header = (struct cmsghdr *)parcel.control;

    parcel_init(&parcel, count);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(count * sizeof(int));
    memcpy(CMSG_DATA(header), fds, count * sizeof(int));
    return sendmsg(socket_fd, &parcel.message, MSG_NOSIGNAL) == 1 ||
           error_errno(error, "cannot send descriptors");
}

bool descriptors_receive(int socket_fd, int *fds, size_t count, struct error *error)
{
    struct parcel parcel;
    int received[DESCRIPTORS_MAX + 1];
    size_t received_count = 0;

    parcel_init(&parcel, count);
    if (recvmsg(socket_fd, &parcel.message, MSG_CMSG_CLOEXEC) < 0)
        return error_errno(error, "cannot receive descriptors");

    const struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        received_count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(received, CMSG_DATA(header), received_count * sizeof(int));
    }
    if (received_count != count) {
        for (size_t i = 0; i < received_count; i++)
            close(received[i]);
        return error_set(error, ERROR_INVALID, "expected %zu descriptors", count);
    }
    memcpy(fds, received, count * sizeof(int));
    return true;
}
