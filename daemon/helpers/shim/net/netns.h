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
    struct netns_job *job; /* until netns_finish */
    int fd;
    size_t family_count;          /* 1 on a host without IPv6 */
    int stream_fds[FAMILY_COUNT]; /* listening, for every TCP connection that the guest makes */
    int dns_fds[FAMILY_COUNT];    /* UDP */
};

/* Makes it in the background; the caller stays in its own. `netns` can be used once netns_finish,
 * which waits, has succeeded. */
bool netns_start(struct netns *netns, enum netns_kind kind, struct error *error);
bool netns_finish(struct netns *netns, struct error *error);

/* Where the guest meant an accepted connection to go. */
bool netns_destination(int fd, struct address *address, uint16_t *port);
