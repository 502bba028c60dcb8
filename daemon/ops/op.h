/* An op is one thing that a client can ask for. What it shares with other ops is in the call's
 * services, each part of which has its own lock. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/sandbox/services.h"

enum op_trait {
    OP_NEEDS_AGENT = 1 << 0,
    OP_ON_LOOP = 1 << 1, /* it never blocks, so it needs no thread */
};

/* Each area has a table of these that ends with a zeroed row, and server/dispatch.c lists the
 * tables. */
struct op {
    const char *name; /* such as "secret.create" */
    const char *summary;
    unsigned traits;
    const struct field *fields;  /* beyond request_fields; may be NULL */
    const struct field *returns; /* the reply's members, for the schema; may be NULL */
    bool (*run)(struct call *call, struct error *error);
};
