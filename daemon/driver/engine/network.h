/* An engine's networks. An isolated sandbox has one to itself, and the shared ones have one between
 * them. Engines route nothing from one such network to another. */
#pragma once

#include "daemon/driver/engine/dialect.h"

/* On each container: the network that it needs. */
#define NETWORK_LABEL "sh.brig.network"

struct network {
    char *name; /* NULL when offline */
    char *id;
    int lock_fd; /* keeps a shared network from being removed before the container has joined it */
};

#define NETWORK_NONE ((struct network){.lock_fd = -1})

/* Makes the network unless it exists. Clear it once the container does. */
bool network_ensure(struct network *network, const struct runtime_cli *cli,
                    const struct dialect *dialect, enum net_mode mode, struct error *error);
void network_clear(struct network *network);

/* Removes a network of brig's, unless a container still needs it. */
bool network_release(const struct runtime_cli *cli, const char *name, struct error *error);
