/* The two ops that fill a profile's secrets from elsewhere: from the host, and from its sandbox. */
#pragma once

#include "daemon/ops/op.h"

bool import_from_host(struct call *call, struct error *error);
bool import_from_sandbox(struct call *call, struct error *error);
