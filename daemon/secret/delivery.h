/* What is sent to a running sandbox, and fetched from it, beyond credentials_deliver. Unless it
 * says otherwise, each call is for whoever is first in the sandbox's queue. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/lib/contract/control.h"
#include "daemon/secret/secret_cache.h"
#include "daemon/secret/store.h"

/* A sandbox that is given secrets. All of it is borrowed. */
struct recipient {
    const char *name;
    const char *dir;
    struct control control;
    struct secret_cache *cache;
    const struct progress *progress;
};

/* Appends the guest's copy of a credential file. ERROR_NOT_FOUND when it has none. */
bool delivery_fetch_file(const struct recipient *to, const char *path, struct buffer *contents,
                         struct error *error);

/* Records that the guest's file holds this stored secret already, so that it is not overwritten. */
bool delivery_mark_file(const struct recipient *to, const struct store *store, const char *path,
                        const struct secret *secret, struct error *error);

/* Forgets what a sandbox was given, once it has stopped or before it boots. */
bool delivery_forget(const struct recipient *to, struct error *error);

/* Whether the sandbox in `dir` must be told of a change to this secret. It needs no turn in the
 * queue. */
bool delivery_is_affected(const char *dir, const struct store *store, const char *name,
                          bool is_deleted);

/* The broker's part of delivery_renew, which must still follow. It keeps no note, so it needs no
 * turn either. */
void delivery_tell_broker(const struct recipient *to, const struct store *store, const char *name,
                          const struct secret *secret);

/* Gives its broker the secret's present value, or with NULL takes the secret and its files back. It
 * warns if that fails. */
void delivery_renew(const struct recipient *to, const struct store *store, const char *name,
                    const struct secret *secret);
