/* Changes that reach a sandbox while it runs. Each is settled in that sandbox's turn. */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "daemon/secret/change.h"

/* Remembers `choices`, with which the sandbox has just been planned again, and puts the plan's live
 * members in force. After a failure both are as they were. If the daemon is killed meanwhile,
 * either nothing has changed or live_settle_all finishes the change. */
bool live_amend(struct sandbox *sandbox, const struct json *choices, bool *running,
                struct error *error);

/* For a new daemon, before it answers anyone. */
void live_settle_all(struct call *call);

/* For a change_set's `on_change`, with the call as its context. A guest runs on while its restart
 * fetches an image, and this tells its broker without waiting for that. */
void live_tell_busy_brokers(const void *context, const struct store *store, const char *name,
                            const struct secret *unless_deleted);

/* Tells each running sandbox that holds one of the changed secrets, and warns of those that it
 * cannot. It waits for their turns, so the caller must hold none. */
void live_renew_secrets(const struct call *call, const struct change_set *changes);

/* A guest that stays frozen until this is closed, or the daemon ends. Zero it. */
struct frozen_guest {
    const struct sandbox *sandbox; /* NULL unless it is frozen */
    struct freeze freeze;
};

/* Does nothing to a sandbox that is not running. */
bool live_freeze(struct frozen_guest *guest, const struct sandbox *sandbox, struct error *error);
void live_thaw(struct frozen_guest *guest);
