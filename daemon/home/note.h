/* The few lines that tell an agent that it is in a sandbox, and what it may do there. */
#pragma once

#include "daemon/plan/plan.h"

/* Before a boot, once the workspace exists: brings the note up to date. `path` is the
 * profile's noteFile, and may be NULL. */
bool note_write(const struct plan *plan, const char *path, struct error *error);
