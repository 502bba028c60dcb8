/* Sandboxes as they are seen from outside their queues. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/driver/driver.h"
#include "daemon/sandbox/inventory.h"

/* An array for the sandbox of this name, or for all of them when it is NULL. It waits for none. */
struct json *sessions_to_json(const struct call *call, const char *name);

/* It borrows from the arguments. After a failure it has no driver. */
struct sandbox_handle sessions_handle(const struct call *call, const struct inventory_entry *entry,
                                      const char *dir, struct error *error);
