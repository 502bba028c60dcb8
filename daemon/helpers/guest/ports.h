/* Connections from the host to servers on the guest's loopback. */
#pragma once

#include "daemon/lib/channel/channel.h"

struct ports {
    int64_t next_wait_ms; /* until then, a connection's outcome is not waited for */
};

/* Serves FRAME_CONNECT. */
bool ports_connect(struct ports *ports, struct channel *channel, const struct frame *frame);
