/* What the built-in runtime's network needs to know of the host and the caller at a boot. It is
 * kept out of the plan, so that a change in it never restarts a sandbox. */
#pragma once

#include "daemon/driver/driver.h"

/* The value for net_new's `boot`. `image_mirrors` are the URLs that the image was built from.
 * A proxy's password may be in it: hand it to the shim on a pipe, and never store it. */
struct json *net_boot_make(const struct sandbox_handle *handle, const struct net_plan *plan,
                           const struct strlist *image_mirrors, struct error *error);
