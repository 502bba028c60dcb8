/* What a VM's first process does that an OCI runtime does for a container. */
#pragma once

#include "common/error.h"

/* Leaves the initrd for the guest's root, with devices and network set up. Returns the channel. */
int machine_boot(struct error *error);

/* Ends the VM. */
void machine_halt(void);
