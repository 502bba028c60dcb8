/* Requests to the kernel's network stack. A socket speaks for the namespace it was opened in. */
#pragma once

#include "common/error.h"
#include "daemon/lib/net_address.h"

#include <libmnl/libmnl.h>

enum {
    NETLINK_BUFFER_SIZE = 8192
};

struct mnl_socket *netlink_open(int bus, struct error *error);

/* Sends messages, and waits for `reply_count` answers or acknowledgements. `on_reply` may be NULL.
 * Sets errno on failure. */
bool netlink_request(struct mnl_socket *netlink, const void *messages, size_t length,
                     unsigned reply_count, mnl_cb_t on_reply, void *context);

/* As address_classify, but an address that the routing table delivers to this machine is
 * ADDRESS_HOST, and so is one about which the kernel cannot be asked. */
enum address_class netlink_classify(struct mnl_socket *routes, const struct address *address);
