/* The table of all ops. */
#pragma once

#include "daemon/ops/op.h"

/* Finds the request's op and checks the request against it. */
const struct op *op_for_request(const struct request *request, struct error *error);

/* Every op in turn; NULL past the last. */
const struct op *op_at(size_t index);
