/* Container isolation: an OCI runtime runs brig-guest on the root that the shim has mounted. */
#pragma once

#include "daemon/helpers/supervisor/launch.h"

/* Starts the guest, from a process that has joined the sandbox's cgroups and the guest's user
 * namespace, with every capability there. It tries each of the runtimes until one works. */
bool container_launch(const struct launch *launch, struct error *error);
