/* brigd's way to a sandbox's brig-bridge. See contract.h. */
#pragma once

#include "common/json.h"

/* Returns the reply, which the caller frees; a failure is an error. `dir` is the sandbox's.
 * ERROR_UNAVAILABLE when no bridge runs there. */
struct json *bridge_link_ask(const char *dir, const struct json *request, struct error *error);
