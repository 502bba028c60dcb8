/* VM isolation: QEMU runs brig-guest as the first process of a kernel of its own, and virtiofsd
 * serves it the same root that a container would have. So the writable layer, masks, volumes and
 * network policy are all enforced outside the VM. */
#pragma once

#include "daemon/helpers/supervisor/launch.h"

/* Starts the guest, from a process that has joined the sandbox's cgroups and the guest's user
 * namespace, with every capability there. */
bool vm_launch(const struct launch *launch, struct error *error);
