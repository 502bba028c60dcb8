/* The guest's first process, which is the same in a container and in a VM. */
#pragma once

#include "common/error.h"

/* Serves the shim and reaps orphans, until it is told to shut down or the shim has gone. */
bool init_run(int channel_fd, bool in_machine, struct error *error);
