/* The names that the guest has looked up. Each gets an address that stands for it, so a connection
 * says which name it is for, whatever its protocol, and the real look-up stays with the shim. */
#pragma once

#include "daemon/helpers/shim/net/layout.h"
#include "daemon/lib/net_rule.h"

/* Past this, the name that has gone unused for longest gives way. */
enum {
    NAMES_MAX = 4096
};

/* A zeroed table is empty. */
struct names {
    struct name_entry *entries;
    size_t count;
    uint64_t clock;
};

void names_clear(struct names *names);

struct address names_address_of(struct names *names, const struct host *host, enum family family);

/* The host that the guest means by an address: a name, or else the address itself. False for one of
 * the namespace's own addresses that stands for nothing. */
bool names_host_at(struct names *names, const struct address *address, struct host *host);
