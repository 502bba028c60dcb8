/* Connections from the host to servers on the guest's loopback. */
#pragma once

#include "daemon/lib/channel/channel.h"

/* Serves FRAME_CONNECT. */
bool ports_connect(struct channel *channel, const struct frame *frame);
