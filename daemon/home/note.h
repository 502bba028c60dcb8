/* The few lines that tell an agent that it is in a sandbox, and what it may do there. */
#pragma once

#include "common/error.h"

struct target;

/* Before a boot, once the workspace exists: brings the profile's noteFile up to date. */
bool note_write(const struct target *target, struct error *error);
