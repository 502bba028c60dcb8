/* Starts a sandbox on an engine. */
#pragma once

#include "daemon/driver/driver.h"

/* A driver's `start`. */
bool engine_boot(const struct sandbox_handle *handle, const struct plan *plan,
                 const struct image *image, const struct progress *progress, struct error *error);
