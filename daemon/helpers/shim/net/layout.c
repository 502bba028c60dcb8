#include "daemon/helpers/shim/net/layout.h"

#define BENCHMARK_V6(...)                                                      \
    {                                                                          \
        .bytes = { 0x20, 0x01, 0x00, 0x02, [ADDRESS_V4_OFFSET] = __VA_ARGS__ } \
    }

const struct layout layouts[FAMILY_COUNT] = {
    {
        .domain = AF_INET,
        .loopback = {ADDRESS_V4(127, 0, 0, 0), 96 + 8},
        .reserved = {ADDRESS_V4(198, 18, 0, 0), 96 + 15},
        .guest = ADDRESS_V4(198, 18, 0, 2),
        .gateway = ADDRESS_V4(198, 18, 0, 1),
        .names = {ADDRESS_V4(198, 19, 0, 0), 96 + 16},
    },
    {
        .domain = AF_INET6,
        .loopback = {{.bytes = {[15] = 1}}, ADDRESS_BITS},
        .reserved = {BENCHMARK_V6(0), 48},
        .guest = BENCHMARK_V6(0, 0, 0, 2),
        .gateway = BENCHMARK_V6(0, 0, 0, 1),
        .names = {BENCHMARK_V6(0, 1, 0, 0), ADDRESS_BITS - 16},
    },
};

size_t layout_size(const struct address *address)
{
    return sizeof address->bytes - (address_is_v4(address) ? ADDRESS_V4_OFFSET : 0);
}

const uint8_t *layout_bytes(const struct address *address)
{
    return address->bytes + sizeof address->bytes - layout_size(address);
}
