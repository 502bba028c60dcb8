#include "daemon/lib/net_address.h"

#include "common/text.h"

#include <arpa/inet.h>
#include <string.h>

#define RANGE_V4(a, b, c, d, bits)                             \
    {                                                          \
        ADDRESS_V4(a, b, c, d), ADDRESS_V4_OFFSET * 8 + (bits) \
    }

enum {
    V4_SIZE = 4
};

static const struct address v4_prefix = ADDRESS_V4(0, 0, 0, 0);

/* The first match decides. 198.18/15 is public, as VPN clients hand it out for public names. */
static const struct {
    struct address_range range;
    enum address_class class;
} classes[] = {
    {RANGE_V4(0, 0, 0, 0, 8), ADDRESS_HOST},
    {RANGE_V4(127, 0, 0, 0, 8), ADDRESS_HOST},
    {RANGE_V4(169, 254, 0, 0, 16), ADDRESS_LINK_LOCAL},
    {RANGE_V4(168, 63, 129, 16, 32), ADDRESS_LINK_LOCAL},   /* Azure's host agent */
    {RANGE_V4(100, 100, 100, 200, 32), ADDRESS_LINK_LOCAL}, /* Alibaba's metadata */
    {RANGE_V4(224, 0, 0, 0, 4), ADDRESS_LINK_LOCAL},
    {RANGE_V4(10, 0, 0, 0, 8), ADDRESS_PRIVATE},
    {RANGE_V4(100, 64, 0, 0, 10), ADDRESS_PRIVATE},
    {RANGE_V4(172, 16, 0, 0, 12), ADDRESS_PRIVATE},
    {RANGE_V4(192, 0, 0, 0, 24), ADDRESS_PRIVATE},
    {RANGE_V4(192, 168, 0, 0, 16), ADDRESS_PRIVATE},
    {RANGE_V4(240, 0, 0, 0, 4), ADDRESS_PRIVATE},
    {RANGE_V4(0, 0, 0, 0, 0), ADDRESS_PUBLIC},
    {{{{0}}, 96}, ADDRESS_HOST},
    {{{{0xfe, 0x80}}, 10}, ADDRESS_LINK_LOCAL},
    {{{{0xff}}, 8}, ADDRESS_LINK_LOCAL},
    {{{{0xfd, 0x00, 0x0e, 0xc2}}, 64}, ADDRESS_LINK_LOCAL}, /* Amazon's metadata */
    {{{{0x20}}, 3}, ADDRESS_PUBLIC},
};

static const struct {
    struct address_range range;
    size_t v4_offset;
} wrappers[] = {
    {{{{0x00, 0x64, 0xff, 0x9b}}, 96}, 12},
    {{{{0x20, 0x02}}, 16}, 2},
};

bool address_parse(const char *text, struct address *address)
{
    size_t length = strlen(text);
    if (text[0] == '[' && text[length - 1] == ']') {
        AUTO_FREE char *inner = text_slice(text + 1, length - 2);
        return inet_pton(AF_INET6, inner, address->bytes) == 1;
    }
    *address = v4_prefix;
    return inet_pton(AF_INET, text, address->bytes + ADDRESS_V4_OFFSET) == 1 ||
           inet_pton(AF_INET6, text, address->bytes) == 1;
}

struct address_text address_format(const struct address *address)
{
    struct address_text out;
    if (address_is_v4(address))
        inet_ntop(AF_INET, address->bytes + ADDRESS_V4_OFFSET, out.text, sizeof out.text);
    else
        inet_ntop(AF_INET6, address->bytes, out.text, sizeof out.text);
    return out;
}

bool address_is_v4(const struct address *address)
{
    return memcmp(address->bytes, v4_prefix.bytes, ADDRESS_V4_OFFSET) == 0;
}

bool address_equal(const struct address *a, const struct address *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

bool address_in_range(const struct address *address, const struct address_range *range)
{
    size_t whole = range->prefix_bits / 8;
    unsigned rest = range->prefix_bits % 8;

    if (address_is_v4(address) != address_is_v4(&range->first) ||
        memcmp(address->bytes, range->first.bytes, whole) != 0)
        return false;
    return rest == 0 || (address->bytes[whole] ^ range->first.bytes[whole]) >> (8 - rest) == 0;
}

struct address address_unwrap(const struct address *address)
{
    for (size_t i = 0; i < ARRAY_COUNT(wrappers); i++) {
        if (address_in_range(address, &wrappers[i].range)) {
            struct address inner = v4_prefix;
            memcpy(inner.bytes + ADDRESS_V4_OFFSET, address->bytes + wrappers[i].v4_offset,
                   V4_SIZE);
            return inner;
        }
    }
    return *address;
}

enum address_class address_classify(const struct address *address)
{
    struct address inner = address_unwrap(address);
    for (size_t i = 0; i < ARRAY_COUNT(classes); i++) {
        if (address_in_range(&inner, &classes[i].range))
            return classes[i].class;
    }
    return ADDRESS_PRIVATE; /* IPv6 outside global unicast: unique local, site local, unassigned */
}

socklen_t address_to_socket(const struct address *address, uint16_t port,
                            union socket_address *socket)
{
    memset(socket, 0, sizeof *socket);
    if (address_is_v4(address)) {
        socket->v4.sin_family = AF_INET;
        socket->v4.sin_port = htons(port);
        memcpy(&socket->v4.sin_addr, address->bytes + ADDRESS_V4_OFFSET, V4_SIZE);
        return sizeof socket->v4;
    }
    socket->v6.sin6_family = AF_INET6;
    socket->v6.sin6_port = htons(port);
    memcpy(&socket->v6.sin6_addr, address->bytes, sizeof address->bytes);
    return sizeof socket->v6;
}

uint16_t address_from_socket(const union socket_address *socket, struct address *address)
{
    if (socket->any.sa_family == AF_INET) {
        *address = v4_prefix;
        memcpy(address->bytes + ADDRESS_V4_OFFSET, &socket->v4.sin_addr, V4_SIZE);
        return ntohs(socket->v4.sin_port);
    }
    memcpy(address->bytes, &socket->v6.sin6_addr, sizeof address->bytes);
    return ntohs(socket->v6.sin6_port);
}
