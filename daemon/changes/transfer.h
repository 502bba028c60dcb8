/* Carries changes from a review's copy to the host, or undoes them in the copy. Each file is
 * replaced in one step, so it is whole wherever this is cut short, and a second run finishes. */
#pragma once

#include "daemon/changes/changes.h"

/* Writes to the host each of `chosen` that has no refusal. One that turns out to be unsafe gets a
 * refusal instead. `is_done` has a place for each of them, and is filled also after a failure.
 * `secrets` are values that no file may hold. */
bool transfer_apply(struct review *review, struct change **chosen, size_t count,
                    const struct strlist *secrets, bool *is_done, struct error *error);

/* Gives the copy the host's side of each change. */
bool transfer_revert(struct review *review, struct change **chosen, size_t count,
                     struct error *error);
