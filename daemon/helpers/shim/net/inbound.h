/* Ports on the host that lead to the guest's loopback: published ones, and those of logins. */
#pragma once

#include "daemon/helpers/shim/net/state.h"

struct inbound *inbound_new(struct net *net);

/* Makes the published ports those of a plan. Ports that stay are not disturbed, the others'
 * connections are reset, and after a failure nothing has changed. */
bool inbound_publish(struct inbound *inbound, const struct net_plan *plan, struct error *error);

/* Leads a port on the host's loopback to the same port in the guest, for a few minutes. */
bool inbound_open_callback(struct inbound *inbound, uint16_t port, struct error *error);

/* Takes a peer's connection over, and relays it to a port in the guest. */
void inbound_connect(struct net *net, int fd, uint16_t port);
