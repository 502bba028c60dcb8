/* --docker: a container engine inside a VM. Its programs are a layer of the image, and its kernel
 * modules are among the boot assets. The host gives the guest nothing more for it. */
#pragma once

#include "daemon/driver/driver.h"

/* Starts the engine in a sandbox that has just booted, if the plan has one, and waits for it. */
bool docker_start(const struct sandbox_handle *handle, const struct plan *plan,
                  const struct progress *progress, struct error *error);
