#include "daemon/lib/http/broker_channel.h"

#include "common/socket.h"

#include <errno.h>

bool broker_channel_send(int channel, const struct json *message, const int *fds,
                         struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer text = {0};

    json_write(message, &text);
    if (text.length > BROKER_PACKET_SIZE_MAX) {
        errno = EMSGSIZE;
        return error_errno(error, "cannot send a message");
    }
    return socket_send(channel, text.data, text.length, fds, fds ? BROKER_SOCKET_COUNT : 0, error);
}

struct json *broker_channel_receive(int channel, int fds[BROKER_SOCKET_COUNT], struct error *error)
{
    char text[BROKER_PACKET_SIZE_MAX];
    ssize_t length =
        socket_receive(channel, text, sizeof text, fds, fds ? BROKER_SOCKET_COUNT : 0, error);

    if (length < 0)
        return NULL;

    struct json *message = json_parse(text, length, error);
    memory_wipe(text, length);
    return message;
}
