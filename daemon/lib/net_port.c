#include "daemon/lib/net_port.h"

#include "common/text.h"
#include "daemon/lib/net_rule.h"

#include <string.h>

bool net_port_parse(const char *text, uint16_t *port)
{
    int64_t number;
    if (!text_to_int(text, 1, UINT16_MAX, &number))
        return false;
    *port = number;
    return true;
}

/* [ADDRESS:]PORT */
static bool parse_host_side(const char *text, struct publication *publication)
{
    struct host host;

    if (!strchr(text, ':'))
        return net_port_parse(text, &publication->host_port);
    if (!host_parse_with_port(text, &host, &publication->host_port) || !publication->host_port)
        return false;
    if (host.is_address)
        publication->address = host.address;
    return host.is_address || text_equal(host.text, "localhost");
}

bool publication_parse(const char *text, struct publication *publication, struct error *error)
{
    const char *colon = strrchr(text, ':');
    AUTO_FREE char *host_side = colon ? text_slice(text, colon - text) : text_copy(text);

    *publication = (struct publication){.address = ADDRESS_V4(127, 0, 0, 1)};
    if (net_port_parse(colon ? colon + 1 : text, &publication->guest_port) &&
        parse_host_side(host_side, publication))
        return true;

    AUTO_FREE char *shown = text_printable(text);
    return error_set(error, ERROR_INVALID,
                     "\"%s\" is not a port to publish: write [ADDRESS:]HOSTPORT:GUESTPORT, such as "
                     "8080:3000",
                     shown);
}

char *publication_canonical(const char *text, struct error *error)
{
    struct publication publication;
    if (!publication_parse(text, &publication, error))
        return NULL;

    struct host host = host_from_address(&publication.address);
    AUTO_FREE char *host_side = host_format(&host, publication.host_port);
    return text_printf("%s:%u", host_side, publication.guest_port);
}

bool publication_collides(const struct publication *a, const struct publication *b)
{
    return a->host_port == b->host_port && address_equal(&a->address, &b->address);
}
