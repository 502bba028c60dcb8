/* The guest's end of the bridge, in brig-guest. See daemon/lib/contract/bridge_stream.h. */
#pragma once

#include "daemon/lib/channel/channel.h"

/* Init's end. `listener_fd` is -1 until the shim offers a bridge. This serves FRAME_BRIDGE. */
bool bridge_join(int *listener_fd, struct channel *channel, const struct frame *frame);

/* Passes on a connection that is waiting on the listener. */
void bridge_accept(int listener_fd, struct channel *channel);

/* The agent's end: joins stdin and stdout to the host's MCP server of this name. */
bool bridge_relay_mcp(const char *name, struct error *error);
