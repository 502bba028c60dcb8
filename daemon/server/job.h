/* One request, from its line to its reply. */
#pragma once

#include "daemon/ops/op.h"
#include "daemon/server/connection.h"

/* The connection on which a call came. Only an OP_ON_LOOP op may change it. */
struct connection *job_connection(const struct call *call);

/* Answers at once, or starts a thread that will. The line is not used afterwards. */
void job_start(struct connection *connection, const char *line, size_t length);

/* Answers something that could not be read as a line. */
void job_refuse(struct connection *connection, const struct error *error);
