/* The little of DNS's wire format that a server for one guest needs. Pure. */
#pragma once

#include "common/buffer.h"
#include "daemon/lib/net_rule.h"

#include <arpa/nameser.h>

struct dns_query {
    uint8_t message[NS_HFIXEDSZ + NS_MAXCDNAME + NS_QFIXEDSZ]; /* its header and its question */
    size_t length;
    uint16_t type;
    bool has_host; /* whether the name is a host name */
    struct host host;
};

/* False unless it is a standard query with one question, of the Internet class. */
bool dns_query_parse(const void *data, size_t length, struct dns_query *query);

/* These append a whole reply. `address` may be NULL for one without records. */
void dns_reply(const struct dns_query *query, ns_rcode code, const struct address *address,
               struct buffer *out);

/* From a server's reply to the same question. It is marked as truncated if it passes `size_max`. */
void dns_reply_from(const struct dns_query *query, const struct buffer *upstream, size_t size_max,
                    struct buffer *out);
