/* A sandbox's life, from boot to removal. */
#pragma once

#include "daemon/sandbox/sandbox.h"

/* The environment of one command in the guest. */
struct command_env {
    struct strlist variables;
    struct strlist stored;     /* as in struct command */
    struct strlist agent_args; /* for the agent alone, after those that it always gets */
};

void command_env_clear(struct command_env *env);

/* Boots the sandbox unless it is running as planned, delivers its credentials, and gives the
 * environment that the agent would have. */
bool lifecycle_ensure(struct target *target, struct command_env *env, struct error *error);

/* Stopping a stopped sandbox is success. */
bool lifecycle_stop(struct target *target, struct error *error);

/* Stops it, and deletes all but its workspace. Only `force` drops work that was not applied. */
bool lifecycle_remove(struct target *target, bool force, struct error *error);
