/* What keeps a container's processes away from the more dangerous parts of the host's kernel. */
#pragma once

#include "common/error.h"

/* For init, before it runs anything: enters the root, installs the seccomp filter, gives up the one
 * capability that these need, and puts init beyond the reach of the guest's root. */
bool confine_container(struct error *error);
