#include "daemon/lib/http/broker_channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define FDS_SIZE (BROKER_SOCKET_COUNT * sizeof(int))

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(FDS_SIZE)];
};

bool broker_channel_send(int channel, const struct json *message, const int *fds,
                         struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer text = {0};
    json_write(message, &text);
    if (text.length > BROKER_PACKET_SIZE_MAX)
        return error_set(error, ERROR_LIMIT, "it is too large for the broker");

    struct iovec data = {text.data, text.length};
    struct msghdr packet = {.msg_iov = &data, .msg_iovlen = 1};
    union control control = {0};
    if (fds) {
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(FDS_SIZE), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), fds, FDS_SIZE);
    }

    ssize_t sent;
    do
        sent = sendmsg(channel, &packet, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent >= 0 || error_errno(error, "cannot reach the credential broker");
}

struct json *broker_channel_receive(int channel, int fds[BROKER_SOCKET_COUNT], struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer text = {0};
    union control control = {0};
    ssize_t size = recv(channel, NULL, 0, MSG_PEEK | MSG_TRUNC);

    fds[BROKER_GUEST] = fds[BROKER_SERVER] = -1;
    if (size > 0) {
        struct iovec data = {buffer_reserve(&text, size), size};
        struct msghdr packet = {.msg_iov = &data,
                                .msg_iovlen = 1,
                                .msg_control = &control,
                                .msg_controllen = sizeof control};
        size = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    }
    if (size <= 0) {
        error_set(error, ERROR_UNAVAILABLE, "the credential broker has ended");
        return NULL;
    }
    /* There are fewer than both when this process has run out of descriptors. */
    if (control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    buffer_commit(&text, size);
    return json_parse(text.data, text.length, error);
}
