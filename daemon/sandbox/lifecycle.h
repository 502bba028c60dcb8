/* A sandbox's life, from boot to removal. All of it is for whoever is first in its queue. */
#pragma once

#include "daemon/lib/command.h"
#include "daemon/sandbox/sandbox.h"

/* Refuses a plan that could not boot, as far as that can be told without trying. It changes
 * nothing. The keys of the project's file that wait for `brig trust` are added to `withheld`. */
bool lifecycle_check(const struct sandbox *sandbox, struct strlist *withheld, struct error *error);

/* A new string that warns of those keys, or NULL if there are none. */
char *lifecycle_describe_withheld(const struct sandbox *sandbox, const struct strlist *withheld);

/* Boots the sandbox unless it is running as planned, delivers its credentials, and gives the
 * environment that the agent would have. After a failure the sandbox is as it was: see boot.c. */
bool lifecycle_ensure(struct sandbox *sandbox, struct command_env *env, struct error *error);
