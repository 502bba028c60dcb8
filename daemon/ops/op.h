/* An op is one thing that a client can ask for.
 *
 * It runs on a thread of its own, so it is straight-line code that may block, with a deadline.
 * What it shares with other ops is in `struct services`, each part of which has its own lock. */
#pragma once

#include "common/progress.h"
#include "daemon/sandbox/services.h"
#include "proto/request.h"

/* One request while it is being served. */
struct call {
    struct services *services;
    const struct request *request; /* already checked against the op's fields */
    const struct progress *progress;
    struct json *reply; /* the op adds its members; they are sent with a failure too */
    struct job *job;
};

enum op_trait {
    OP_NEEDS_AGENT = 1 << 0,
    OP_ON_LOOP = 1 << 1, /* it never blocks, so it needs no thread */
};

/* Each area has a table of these that ends with a zeroed row, and op.c lists the tables. */
struct op {
    const char *name; /* such as "secret.create" */
    const char *summary;
    unsigned traits;
    const struct field *fields;  /* beyond request_fields; may be NULL */
    const struct field *returns; /* the reply's members, for the schema; may be NULL */
    bool (*run)(struct call *call, struct error *error);
};

/* Sends a line before the reply, which must have no "ok", and takes it over. It waits while the
 * client is behind, so long output is streamed this way. False once the client has gone. */
bool call_send(struct call *call, struct json *line);

/* Whether the client has gone or the daemon is stopping: time for open-ended work to return. */
bool call_is_abandoned(const struct call *call);

/* Finds the request's op and checks the request against it. */
const struct op *op_for_request(const struct request *request, struct error *error);

/* Every op in turn; NULL past the last. */
const struct op *op_at(size_t index);
