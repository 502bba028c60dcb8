/* Offers a sandbox the host's SSH agent and MCP servers. For one that uses neither, both calls
 * return at once. */
#pragma once
#include "daemon/bridge/request.h"
#include "daemon/lib/command.h"

/* Before a boot: fails if what the plan names cannot be offered. */
bool bridge_check(const struct bridge_request *bridge, struct error *error);

/* On each ensure: tells the running sandbox's bridge of the caller's SSH agent, and of the MCP
 * servers if their file or secrets have changed, and adds what points the command at them to `env`.
 */
bool bridge_deliver(const struct bridge_request *bridge, struct command_env *env,
                    struct error *error);
