/* The server name in a TLS client's first message. Pure. */
#pragma once

#include "common/memory.h"
#include "daemon/lib/net_rule.h"

#define TLS_HELLO_SIZE_MAX (32 * KIB)

enum tls_hello {
    TLS_HELLO_NAMED,
    TLS_HELLO_UNNAMED,
    TLS_HELLO_INCOMPLETE,
    TLS_HELLO_MALFORMED, /* also with two names, or one that is no host name */
};

/* Whether a stream that starts so looks like TLS. */
bool tls_is_record(const char *data, size_t length);

/* Reads the start of a stream. The message may be spread over several records. */
enum tls_hello tls_hello_parse(const char *data, size_t length, struct host *name);
