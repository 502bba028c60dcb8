/* Sandboxes with a shared network. Each one's shim listens on a unix socket under the sandbox's
 * name, in a directory that only shims can see. A caller sends a port number, in two bytes, and is
 * then connected to that port in the guest. */
#pragma once

#include "daemon/helpers/shim/net/state.h"

struct peers *peers_new(struct net *net, const char *dir, const char *sandbox, struct error *error);

/* These two accept NULL, for a sandbox that has no peers. */
void peers_withdraw(struct peers *peers);
bool peers_has(const struct peers *peers, const struct host *host);

/* A non-blocking socket, or -1 with errno set. */
int peers_connect(const struct peers *peers, const struct host *host, uint16_t port);
