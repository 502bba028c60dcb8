/* The longer calls of builtin_driver, each in a file of its own. */
#pragma once

#include "daemon/driver/driver.h"

bool builtin_probe(const struct sandbox_handle *handle, const struct settings *settings,
                   bool as_root, struct runtime_offer *offer, struct error *error);
bool builtin_check(const struct plan *plan, const struct plan *running, struct error *error);
bool builtin_start(const struct sandbox_handle *handle, const struct plan *plan,
                   const struct image *image, const struct progress *progress, struct error *error);
bool builtin_stop(const struct sandbox_handle *handle, const struct progress *progress,
                  struct error *error);
bool builtin_remove(const struct sandbox_handle *handle, struct error *error);

/* A stop returns before the kernel has let go of the writable layer, which must not be mounted
 * twice. This waits for that. */
bool builtin_await_unmount(const struct sandbox_handle *handle, struct error *error);
