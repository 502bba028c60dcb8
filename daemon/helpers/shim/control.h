/* brigd's live requests to a shim; see daemon/lib/contract/control.h. */
#pragma once

#include "common/error.h"

struct shim;

/* Takes over a connection, and answers its one request. */
void control_serve(struct shim *shim, int fd);

bool control_freeze(struct shim *shim, bool frozen, struct error *error);
