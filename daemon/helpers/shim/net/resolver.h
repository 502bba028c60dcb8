/* Look-ups on the host, through its C library, so that its hosts file, search domains and VPN all
 * apply. Each runs on a thread, and its result is kept for a few seconds. */
#pragma once

#include "common/buffer.h"
#include "daemon/lib/net_rule.h"

#include <uv.h>

enum {
    RESOLVER_ADDRESSES_MAX = 16
};

/* A type to look up, beside those of DNS: the addresses of both families. */
enum {
    RESOLVE_ADDRESSES = 0
};

enum resolution_status {
    RESOLVED,
    RESOLVED_NO_NAME,
    RESOLVED_NO_RECORDS,
    RESOLVE_FAILED,
    RESOLVE_BUSY, /* it was not tried */
};

struct resolution {
    enum resolution_status status;
    struct address addresses[RESOLVER_ADDRESSES_MAX]; /* the best first */
    size_t address_count;
    struct buffer message; /* for a DNS type: the server's whole reply */
};

/* The resolution is borrowed. */
typedef void resolver_callback(void *context, const struct resolution *resolution);

struct resolver *resolver_new(uv_loop_t *loop, uint64_t failure_kept_ms);

/* Calls back exactly once, perhaps before it returns. An address resolves to itself. */
void resolver_look_up(struct resolver *resolver, const struct host *host, uint16_t type,
                      resolver_callback *callback, void *context);
