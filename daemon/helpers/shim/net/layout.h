/* The addresses inside a sandbox's network namespace. They come from the ranges set aside for
 * benchmarks, 198.18.0.0/15 and 2001:2::/48, so they hide no real host, and programs that refuse
 * to call private addresses still accept them. daemon/lib/contract/guest.h has those of a VM. */
#pragma once

#include "daemon/lib/net_address.h"

enum family {
    FAMILY_V4,
    FAMILY_V6,
    FAMILY_COUNT
};

enum {
    GATEWAY_PORT = 2, /* the shim's, for TCP and UDP; no server in the guest will want it */
    CLOSED_PORT = 3,
    DNS_PORT = 53,
};

struct layout {
    int domain; /* AF_INET or AF_INET6 */
    struct address_range loopback;
    struct address_range reserved; /* all of the below */
    struct address guest;
    struct address gateway;
    struct address_range names; /* its last two bytes number the names that the guest looks up */
};

extern const struct layout layouts[FAMILY_COUNT];

/* The bytes of an address as the kernel takes them: four or sixteen. */
const uint8_t *layout_bytes(const struct address *address);
size_t layout_size(const struct address *address);
