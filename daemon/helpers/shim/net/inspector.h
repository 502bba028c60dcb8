/* Reads what the guest sends on one connection, for the host names in it: the server name of TLS,
 * and the Host of every HTTP request. Many names share an address, so a connection that only its
 * name let through must not be used for another. Pure. */
#pragma once

#include "common/buffer.h"
#include "daemon/helpers/shim/net/proxy.h"

enum protocol {
    PROTOCOL_UNKNOWN, /* as yet */
    PROTOCOL_TLS,
    PROTOCOL_HTTP,
    PROTOCOL_OTHER,
};

/* What a stream that starts so speaks. */
enum protocol protocol_of(const struct buffer *start);

/* The pointers are borrowed for the inspector's life. */
struct inspector_rules {
    const struct host *host;
    uint16_t port;
    bool bound;                      /* it may name this host alone */
    const struct net_rules *deny;    /* otherwise, any but these */
    const struct proxy *plain_proxy; /* if set, the far side is this proxy, which forwards HTTP */
};

enum inspection {
    INSPECTION_GOES_ON,
    INSPECTION_PASSED,     /* nothing that follows can be read */
    INSPECTION_PASSED_TLS, /* likewise, and it is TLS for the connection's own host */
    INSPECTION_REFUSED,
};

struct inspector {
    struct inspector_rules rules;
    enum protocol protocol;
    struct buffer start; /* kept until it can be judged */
    size_t sent;         /* how much of that has gone on already */
    unsigned piece_count;
    struct host *other; /* the latest name that it admitted, if that is not the host's own */
    char *authority;
    struct http_gate *gate;
    const char *refusal; /* a static phrase */
};

void inspector_init(struct inspector *inspector, const struct inspector_rules *rules);
void inspector_clear(struct inspector *inspector);

/* Takes bytes from the guest, and appends those that may go on. */
enum inspection inspector_feed(struct inspector *inspector, const char *data, size_t length,
                               struct buffer *out);

/* Whether the connection is being used for another name, which the deny list has come to cover. */
bool inspector_is_denied(const struct inspector *inspector);

/* Shows it the start of what the far side sent next. */
void inspector_observe(struct inspector *inspector, const char *data, size_t length);
