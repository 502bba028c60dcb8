/* Turns the MCP servers that a plan names into commands for brig-bridge to run. */
#pragma once
#include "daemon/bridge/request.h"

/* The "mcp" of an offer: see contract.h. It holds secrets, reads the store and may run thv. */
struct json *mcp_servers_resolve(const struct bridge_request *bridge, struct error *error);

/* Whether an offer with this stamp, which may be NULL, still holds: the user's file is unchanged,
 * and so is the secret store if the offer drew on it. */
bool mcp_servers_are_current(const struct bridge_request *bridge, const char *stamp);
