/* The shim's end of the bridge. See daemon/lib/contract/bridge_stream.h. */
#pragma once

#include "common/json.h"
#include "daemon/lib/channel/frame.h"

struct shim;

/* Starts brig-bridge if the plan offers anything. It is called before the shim enters its
 * namespaces, so that the SSH agent and the servers meet the user as they are on the host. */
bool bridge_start(struct shim *shim, struct error *error);

/* Has the guest listen. It comes before any command on the channel. */
void bridge_announce(struct shim *shim);

/* Serves FRAME_BRIDGE. */
bool bridge_on_frame(struct shim *shim, const struct frame *frame);

/* Serves BRIDGE_PUT_CONFIG. It writes nothing while the text stays the same. */
bool bridge_put_config(struct shim *shim, const struct json *request, struct error *error);
