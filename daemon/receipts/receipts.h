/* Receipts: the record of what each sandbox was given and did. Safe to use from any thread.
 *
 * A receipt holds names and outcomes: never a secret, a variable's value or a command's arguments.
 * One that cannot be written does not fail the request. The caller gets a warning, and the ledger
 * notes the gap once it can be written again. */
#pragma once

#include "common/progress.h"
#include "daemon/call/events.h"
#include "daemon/plan/plan.h"

/* Opens the ledger, and starts a thread that follows the shims' journals: it publishes their events
 * and puts them in the ledger. Call it with the state directory's lock held, and free it before
 * `events`. */
struct receipts *receipts_new(const char *state_dir, const struct events *events,
                              struct error *error);
void receipts_free(struct receipts *receipts);

/* Before a boot: refuses a plan that would show the signing key to the guest. `named_key` is the
 * file that the request's settings name, or NULL. */
bool receipts_check_plan(struct receipts *receipts, const struct plan *plan, const char *named_key,
                         const struct progress *progress, struct error *error);
/* For a warm command: notices that the key has been moved to the file that it names. */
void receipts_follow_key(struct receipts *receipts, const char *named_key);

/* Adds a receipt, after whatever the journals hold, and takes `details` over; it may be
 * NULL. It publishes no event. The kinds in use, and the details that `brig log` knows:
 *
 *     boot      outcome, image{reference, digest}, plan
 *     exec      how, dir, danger, variables[]
 *     stop      reason
 *     remove    (it also deletes the sandbox's journal)
 *     policy    action, such as "allow", "deny", "publish" or "trust"; subject
 *     apply     files[], branch
 *     discard   files[]
 *     planted   files[]
 *
 * Long arrays are cut to fit a receipt, which then says how many entries it left out. */
void receipts_record(struct receipts *receipts, const struct progress *progress, const char *kind,
                     const char *sandbox, struct json *details);
/* The same without reading the journals first, for the warm path. */
void receipts_append(struct receipts *receipts, const struct progress *progress, const char *kind,
                     const char *sandbox, struct json *details);

/* The ledger, once it holds all that the journals do. */
struct ledger *receipts_settled_ledger(struct receipts *receipts);
