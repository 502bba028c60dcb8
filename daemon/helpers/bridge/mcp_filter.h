/* Judges the JSON-RPC messages between the guest and one MCP server. It keeps no state, so no order
 * of messages and no choice of ids can confuse it. `server` is its part of the offer (see
 * daemon/lib/contract/bridge.h), or NULL when it is not on offer. */
#pragma once

#include "common/json.h"
#include "daemon/lib/http/rpc.h"

/* What comes of one message. Any of it may be NULL. */
struct mcp_verdict {
    struct json *to_server;
    struct json *to_guest;
    char *tool; /* the one that the guest tried to call */
};

void mcp_verdict_clear(struct mcp_verdict *verdict);

/* The server never gets the guest's own bytes, but a message that is built from the members known
 * here. So one that reads "Name" as "name", or the last of two members, sees what was judged. */
struct mcp_verdict mcp_filter_guest(const struct json *server, const char *line, size_t length);

struct mcp_verdict mcp_filter_server(const struct json *server, const char *line, size_t length);

/* Replaces the server's credentials wherever they appear in a string or a member's name. */
void mcp_filter_withhold(const struct json *server, struct json *tree);
