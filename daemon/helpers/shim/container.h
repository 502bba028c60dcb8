/* Container isolation: an OCI runtime runs brig-guest on the root that the shim has mounted. */
#pragma once

#include "daemon/helpers/shim/supervisor.h"

/* For supervisor_spec.launch. It tries each of the boot's runtimes until one works. */
bool container_launch(const struct supervisor_spec *spec, struct error *error);
