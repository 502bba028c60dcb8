/* One connection through the broker: TLS with the guest in the server's name, verified TLS with the
 * server, and between them requests with their placeholders filled in. Replies pass as they come.
 */
#pragma once

#include "daemon/lib/http/broker_channel.h"
#include "daemon/lib/net_rule.h"

struct broker {
    struct authority *authority;
    struct trust *trust;
    struct vault *vault;
};

/* Takes over two non-blocking sockets, and serves them on a thread of their own. */
void session_start(const struct broker *broker, const struct host *host, uint16_t port,
                   const int fds[BROKER_SOCKET_COUNT]);
