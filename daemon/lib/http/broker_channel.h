/* The socket between a shim and its broker. Each packet is one JSON object, and they take effect in
 * order, so a connection always meets the secrets that were sent before it.
 *
 *     broker → shim   {"authority":PEM}, once, at the start
 *     shim → broker   {"placeholder","value","hosts"}: a secret; without "value", its end
 *                     {"host","port"}, with the guest's socket and the server's: a connection */
#pragma once

#include "common/json.h"

enum {
    BROKER_CHANNEL_FD = 3, /* in the broker */
    BROKER_PACKET_SIZE_MAX = 128 * 1024,
};

enum broker_socket {
    BROKER_GUEST,
    BROKER_SERVER,
    BROKER_SOCKET_COUNT
};

/* `fds` is NULL, or both sockets, which stay the caller's. A failure leaves errno set. */
bool broker_channel_send(int channel, const struct json *message, const int *fds,
                         struct error *error);

/* Sets `fds`, unless it is NULL, to the sockets that came with it, or to -1. ERROR_UNAVAILABLE at
 * the channel's end. */
struct json *broker_channel_receive(int channel, int fds[BROKER_SOCKET_COUNT], struct error *error);
