/* One connection of the guest's to an MCP server, which is started for it and ends with it. */
#pragma once

#include "daemon/helpers/bridge/state.h"

/* Serves the connection, which is non-blocking, to its end. Its first line names the server. */
void mcp_session_serve(struct bridge *bridge, int guest_fd);
