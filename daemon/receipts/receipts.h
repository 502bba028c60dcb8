/* Receipts: the record of what each sandbox was given and did. Safe to use from any thread.
 *
 * A receipt holds names and outcomes: never a secret, a variable's value or a command's arguments.
 * One that cannot be written does not fail the request. The caller gets a warning, and the ledger
 * notes the gap once it can be written again. */
#pragma once

#include "common/json.h"

struct call;
struct command_env;
struct events;
struct image;
struct target;

/* Opens the ledger, and starts a thread that follows the shims' journals: it publishes their events
 * and puts them in the ledger. Call it with the state directory's lock held, and free it before
 * `events`. */
struct receipts *receipts_new(const char *state_dir, struct events *events, struct error *error);
void receipts_free(struct receipts *receipts);

/* Before a boot: refuses a plan that would show the signing key to the guest. */
bool receipts_check_plan(const struct target *target, struct error *error);

/* Records the plan and the image, which may be NULL. `failure` is NULL when the sandbox started. */
void receipts_record_boot(const struct target *target, const struct image *image,
                          const struct error *failure);

/* Records that a command was handed over, with the names of its variables. `how` is a word such as
 * "run", "shell" or "exec". It is on the warm path. */
void receipts_record_exec(const struct target *target, const char *how,
                          const struct command_env *env);

/* Records anything else, after whatever the journals hold, and takes `details` over; it may be
 * NULL. It publishes no event. The kinds in use, and the details that `brig log` knows:
 *
 *     stop      reason
 *     remove    (it also deletes the sandbox's journal)
 *     policy    action, such as "allow", "deny", "publish" or "trust"; subject
 *     apply     files[], branch
 *     discard   files[]
 *     planted   files[]
 *
 * Long arrays are cut to fit a receipt, which then says how many entries it left out. */
void receipts_record(const struct call *call, const char *kind, const char *sandbox,
                     struct json *details);

/* For this folder's ops: the ledger, once it holds all that the journals do. */
struct ledger *receipts_settled_ledger(struct receipts *receipts);
