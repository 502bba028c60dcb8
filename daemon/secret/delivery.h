/* What is sent to a running sandbox, and fetched from it, beyond credentials_deliver. */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "daemon/secret/store.h"

/* Appends the guest's copy of a credential file. ERROR_NOT_FOUND when it has none. */
bool delivery_fetch_file(const struct target *target, const char *path, struct buffer *contents,
                         struct error *error);

/* Tells the sandbox that it has this value already, so that its own copy is not overwritten. */
bool delivery_mark_file(const struct target *target, const char *path, const struct buffer *value,
                        struct error *error);

/* Gives a changed secret to the brokers that hold its old value, or with NULL takes it from them.
 * It warns of a sandbox that it cannot tell. */
void delivery_rotate(const struct call *call, const struct store *store, const char *name,
                     const struct buffer *value);

/* Takes a deleted secret's files from the sandboxes that have them, and warns likewise. It waits
 * for its turn at each, so the caller must hold no sandbox's turn and no secret's. */
void delivery_take_back_files(const struct call *call, const struct store *store, const char *name);
