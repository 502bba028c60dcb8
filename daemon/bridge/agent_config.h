/* Tells the agent of its MCP servers, in the way that its profile describes. Nothing is written to
 * the workspace, so nothing is left behind when a server is no longer offered. */
#pragma once
#include "daemon/bridge/request.h"
#include "daemon/lib/command.h"

/* The names hold nothing that any format would need quoted: see mcp_file_check_name. */
bool agent_config_deliver(const struct bridge_request *bridge, const struct strlist *names,
                          struct command_env *env, struct error *error);
