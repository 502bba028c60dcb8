/* Tells the guest that a connection is refused, in its own protocol. To a package manager a bare
 * reset is a passing fault, which it retries for minutes. */
#pragma once

#include "daemon/helpers/shim/net/inspector.h"
#include "daemon/helpers/shim/net/state.h"

/* Sends an HTTP 403 or a TLS alert. False, with nothing sent, for any other protocol. */
bool refusal_send(int fd, enum protocol protocol, const struct host *host, const char *reason);

/* Takes over a connection that net_admit_connection has counted, and from which nothing has been
 * read. It waits a moment to hear what the guest speaks. `reason` is static. */
void refusal_start(struct net *net, int fd, const struct host *host, const char *reason);
