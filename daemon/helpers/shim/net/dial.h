/* Connects to the first of a host's addresses that answers. An address that is slow to answer does
 * not hold up the next, so a network with broken IPv6 costs a moment and not a time-out. */
#pragma once

#include "daemon/helpers/shim/net/quota.h"
#include "daemon/helpers/shim/net/resolver.h"

/* It takes over `fd`, a non-blocking socket. When that is -1, `failure` is an errno value. */
typedef void dial_callback(void *context, int fd, const struct address *address, int failure);

/* Calls back exactly once, perhaps before it returns. An attempt that runs beside another counts
 * against `quota`. */
void dial_start(uv_loop_t *loop, struct quota *quota, const struct resolution *resolution,
                uint16_t port, dial_callback *callback, void *context);
