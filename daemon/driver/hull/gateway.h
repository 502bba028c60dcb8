/* hull's user-mode network gateway, without which hvi has no network and qemu needs root. One
 * serves all of a user's sandboxes and outlives brigd, and brig hands out the addresses. */
#pragma once

#include "daemon/driver/external/runtime_cli.h"

/* A new string: the plan's socket, or the default one. */
char *gateway_socket(const struct sandbox_handle *handle, const struct runtime_plan *runtime);

/* Starts the gateway unless it answers. Gives the sandbox's ADDRESS/24, as a new string. */
char *gateway_join(const struct runtime_cli *cli, const char *socket, struct error *error);

/* Gives the address back. After the last one, it ends a gateway that brig started. */
bool gateway_leave(const struct sandbox_handle *handle, const char *socket, struct error *error);
