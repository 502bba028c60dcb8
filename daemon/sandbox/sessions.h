/* Sandboxes as replies describe them. */
#pragma once

#include "daemon/call/call.h"

/* An array for the sandbox of this name, or for all of them when it is NULL. It waits for none. */
struct json *sessions_to_json(const struct call *call, const char *name);
