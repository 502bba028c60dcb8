/* The command that an `ensure` with `attach` hands over to its client. */
#pragma once

#include "daemon/sandbox/lifecycle.h"

/* Fails on a bad `mode` or `args`, so that nothing is booted for it. */
bool command_check(const struct sandbox *sandbox, struct error *error);

/* Puts the `argv` and `env` that the client is to execute in the reply, for the request's `mode`
 * and `args`. */
bool command_hand_over(const struct sandbox *sandbox, const struct command_env *env,
                       struct error *error);

/* The same for any command. `how` is a word for the receipt. */
bool command_hand_over_argv(const struct sandbox *sandbox, const char *how,
                            const struct strlist *argv, const struct command_env *env,
                            struct error *error);

/* Only the receipt, with the names of the variables, for a command that brigd runs by itself. */
void command_record(const struct sandbox *sandbox, const char *how, const struct command_env *env);
