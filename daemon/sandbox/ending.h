/* Stopping and removing a sandbox that exists. Neither needs a plan or a profile, and both are for
 * whoever is first in its queue. */
#pragma once

#include "daemon/sandbox/sandbox.h"

/* Stopping a stopped sandbox is success. `reason` is a word for the receipt. */
bool ending_stop(struct sandbox *sandbox, const char *reason, struct error *error);

/* Stops it, and deletes all but its workspace. Only `force` drops work that was not applied. */
bool ending_remove(struct sandbox *sandbox, bool force, struct error *error);

/* The last part of that alone, for a sandbox that is not running. It leaves no receipt. */
bool ending_erase(struct sandbox *sandbox, struct error *error);

/* Reports what a guest that has ended has left in its project, unless that has been done. */
void ending_sweep(const struct sandbox *sandbox);
