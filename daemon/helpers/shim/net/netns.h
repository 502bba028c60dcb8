/* A sandbox's network namespace, and the shim's sockets in it. */
#pragma once

#include "common/error.h"
#include "daemon/helpers/shim/net/layout.h"

enum netns_kind {
    NETNS_CONTAINER,
    NETNS_OFFLINE_CONTAINER, /* has routes to the shim alone, so all else fails in connect */
    NETNS_VM,
};

struct netns {
    int fd;
    size_t family_count;          /* 1 on a host without IPv6 */
    int stream_fds[FAMILY_COUNT]; /* listening, for every TCP connection that the guest makes */
    int dns_fds[FAMILY_COUNT];    /* UDP */
};

/* The caller stays in its own namespace. */
bool netns_create(struct netns *netns, enum netns_kind kind, struct error *error);

/* Where the guest meant an accepted connection to go. */
bool netns_destination(int fd, struct address *address, uint16_t *port);
