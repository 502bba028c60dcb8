/* How a connection gets from the guest to brig-bridge. No socket of the host's enters the guest:
 * the bytes travel as a stream of the channel.
 *
 *     shim → guest    FRAME_BRIDGE, empty: listen on BRIDGE_GUEST_SOCKET
 *     guest → shim    FRAME_BRIDGE, a number: a connection has come, and this is its token
 *     shim → guest    FRAME_BRIDGE, that number: join it to the stream `id`; with 0, close it
 *
 * The shim hands the other end of each stream to the bridge over the link, a packet socket. The
 * bridge sends back events for the journal, one JSON object a packet, and ends with the link. */
#pragma once

/* The bridge's descriptors. */
enum {
    BRIDGE_LINK_FD = 3,
    BRIDGE_CONTROL_FD, /* listening: see daemon/lib/contract/bridge.h */
};
