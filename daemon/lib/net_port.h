/* Port numbers, and ports of the guest's that are published on the host. */
#pragma once

#include "common/error.h"
#include "daemon/lib/net_address.h"

enum {
    NET_PORTS_MAX = 256
}; /* published ports, and likewise host ports */

/* 1 to 65535, in decimal. */
bool net_port_parse(const char *text, uint16_t *port);

struct publication {
    struct address address;
    uint16_t host_port;
    uint16_t guest_port;
};

/* [ADDRESS:]HOSTPORT:GUESTPORT, or one port for both. The address is 127.0.0.1 unless given. */
bool publication_parse(const char *text, struct publication *publication, struct error *error);

/* A new string: the same, with all three parts. */
char *publication_canonical(const char *text, struct error *error);

/* Whether both want the same socket on the host. */
bool publication_collides(const struct publication *a, const struct publication *b);
