/* What is done for each command, whether or not the sandbox boots for it. */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "daemon/secret/credentials.h"

/* The backup that --save asks for, if any. It comes before the guest can write anything for it. */
bool provision_backup(const struct sandbox *sandbox, struct error *error);

/* Gives a running sandbox what the command needs, and fills the command's environment. */
bool provision_command(const struct sandbox *sandbox, struct credentials *credentials,
                       struct command_env *env, struct error *error);
