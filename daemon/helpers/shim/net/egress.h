/* The guest's TCP connections. Each is judged by name, resolved, judged by address, dialled at an
 * address that passed, and relayed. */
#pragma once

#include "daemon/helpers/shim/net/state.h"

/* Serves the namespace's listening sockets. */
struct egress *egress_new(struct net *net);

/* After a change of policy: resets the connections that it no longer allows. */
void egress_review(struct egress *egress);
