/* The host directories that no sandbox is given. */
#pragma once

#include "proto/locations.h"

/* Refuses a directory that would show the guest the system, the user's whole home, or brig's own
 * files. `role` is a word for the message, such as "workspace". Both paths are absolute, with their
 * links resolved; the directory need not exist. */
bool boundary_check(const char *path, const char *role, const struct locations *locations,
                    const char *profile_dir, struct error *error);
