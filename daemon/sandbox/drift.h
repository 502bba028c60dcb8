/* How a sandbox as it was last started differs from what is planned now, and whether the user must
 * be asked before that is put right. */
#pragma once

#include "daemon/sandbox/sandbox.h"

/* A new string that changes when the workspace, the project or a mount is replaced by another
 * directory of the same name. */
char *drift_directories(const struct plan *plan);

/* Appends a word for each part in which a running sandbox differs from `planned`. */
void drift_find(const struct record *record, const struct plan *planned, struct strlist *changes);

/* Asks whatever must be asked before a boot. `status` is the sandbox's now. */
bool drift_confirm(const struct sandbox *sandbox, const struct sandbox_status *status,
                   const struct strlist *changes, struct error *error);
