/* IP addresses of both families as one type, and what kind of place each one is. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

enum {
    ADDRESS_BITS = 128,
    ADDRESS_V4_OFFSET = 12, /* where an IPv4 address's four bytes lie */
};

/* IPv4 is held in its mapped form, so ::ffff:10.0.0.1 and 10.0.0.1 cannot be judged apart. */
struct address {
    uint8_t bytes[ADDRESS_BITS / 8];
};

#define ADDRESS_V4(a, b, c, d)                             \
    {                                                      \
        .bytes = { [10] = 0xff, 0xff, (a), (b), (c), (d) } \
    }

struct address_range {
    struct address first;
    unsigned prefix_bits; /* of all 128, for IPv4 too */
};

enum address_class {
    ADDRESS_PUBLIC,
    ADDRESS_PRIVATE,
    ADDRESS_HOST,       /* loopback, or the unspecified address, which also leads there */
    ADDRESS_LINK_LOCAL, /* with multicast, and the clouds' metadata services */
};

struct address_text {
    char text[INET6_ADDRSTRLEN];
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Strict dotted or colon notation; an IPv6 address may be in brackets. */
bool address_parse(const char *text, struct address *address);
struct address_text address_format(const struct address *address);

bool address_is_v4(const struct address *address);
bool address_equal(const struct address *a, const struct address *b);

/* A range holds addresses of its own family alone. */
bool address_in_range(const struct address *address, const struct address_range *range);

/* The IPv4 address to which a NAT64 or 6to4 address leads; any other is returned as it is. */
struct address address_unwrap(const struct address *address);

/* By its number alone: whether the host holds it on an interface is for the kernel to say. */
enum address_class address_classify(const struct address *address);

/* The first returns the socket address's length, and the second its port. */
socklen_t address_to_socket(const struct address *address, uint16_t port,
                            union socket_address *socket);
uint16_t address_from_socket(const union socket_address *socket, struct address *address);
