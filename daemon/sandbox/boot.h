/* A boot, as a transaction. */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "daemon/secret/credentials.h"

/* Starts the sandbox with its plan, in place of the guest that `is_running`, and provisions it for
 * a command. After a failure its record, its image and its runtime are as they were, and one that
 * was running runs again. What stays is harmless: an image in the store, a backup, and the
 * workspace. */
bool boot_run(struct sandbox *sandbox, bool is_running, struct credentials *credentials,
              struct command_env *env, struct error *error);
