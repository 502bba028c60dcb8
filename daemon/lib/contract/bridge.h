/* What brigd and a sandbox's brig-bridge agree on. A connection to BRIDGE_SOCKET, in the sandbox's
 * directory, carries one request and its reply, as in proto/line.h.
 *
 *   offer       Each member replaces the last of its name. Replies {stamp, servers:[names]}.
 *               ssh: {socket, timeoutMs, desktop:[NAME=VALUE]}
 *               mcp: {stamp, servers:{NAME:{argv, env, cwd, tools, also, withheld}}}, where
 *                    `withheld` has the values that must not reach the guest
 *
 *   approvals   Replies {approvals:[{approval, subject, expires}]}, oldest first.
 *
 *   answer      approval, allow. ERROR_NOT_FOUND unless that one is still waiting. */
#pragma once

#include "common/memory.h"

#define BRIDGE_SOCKET "bridge.sock"

#define BRIDGE_OFFER "offer"
#define BRIDGE_APPROVALS "approvals"
#define BRIDGE_ANSWER "answer"

/* A request to the shim, {contents}: the agent's configuration, for the profile's mcpFile. */
#define BRIDGE_PUT_CONFIG "bridge.config"
#define BRIDGE_CONFIG_NAME "mcp-config.json" /* in GUEST_DIR */

/* The guest's own socket, which its init relays. A connection speaks the SSH agent protocol, or
 * names an MCP server in a first line and then speaks MCP. The guest's root may be on virtiofs or
 * be kept, and /dev is neither. */
#define BRIDGE_GUEST_SOCKET "/dev/brig-bridge"

/* `brig-guest mcp NAME` joins its standard streams to that server. */
#define BRIDGE_GUEST_MCP "mcp"

/* brig-mcp-http's variables: the server's URL, and its headers, one a line. */
#define BRIDGE_URL_VARIABLE "BRIG_MCP_URL"
#define BRIDGE_HEADERS_VARIABLE "BRIG_MCP_HEADERS"

#define MCP_REQUEST_MAX (1 * MIB)
#define MCP_REPLY_MAX (16 * MIB)

enum {
    MCP_NAME_MAX = 64
};
