/* The one connection between a shim and its guest: a socket for a container, a virtio port for a
 * VM. It carries messages and any number of streams.
 *
 * A stream joins a descriptor at this end to one at the other. Each has a window of its own, so a
 * reader that stalls holds up no other stream. The peer is not trusted: all that it can make this
 * end hold is one window for each stream that this end has opened. SIGPIPE must be ignored. */
#pragma once

#include "daemon/lib/channel/frame.h"

#define CHANNEL_WINDOW (512 * KIB)

/* A connection is one stream that goes both ways, and a command is STANDARD_COUNT that go one way.
 * Neither can take the other's room. */
enum {
    CHANNEL_COMMANDS_MAX = 1024,
    CHANNEL_CONNECTIONS_MAX = 4096,
};

enum stream_direction {
    STREAM_SENDS = 1 << 0,    /* what is read from the descriptor goes to the peer */
    STREAM_RECEIVES = 1 << 1, /* what the peer sends is written to it */
};

/* Handles a frame that is not about a stream. Returns false if it is malformed. */
typedef bool channel_handler(void *context, const struct frame *frame);

/* Takes over `fd`. `limit` is the largest payload that the peer may send. */
struct channel *channel_new(int fd, size_t limit, channel_handler *handler, void *context,
                            struct error *error);
void channel_free(struct channel *channel);

/* Readable whenever channel_dispatch has work. */
int channel_poll_fd(const struct channel *channel);

/* Does what can be done without waiting. After a failure the channel can only be freed; it is
 * ERROR_UNAVAILABLE when the peer has gone. */
bool channel_dispatch(struct channel *channel, struct error *error);

/* Queue a message. */
void channel_send(struct channel *channel, enum frame_type type, uint32_t id, const void *payload,
                  size_t length);
void channel_send_number(struct channel *channel, enum frame_type type, uint32_t id,
                         uint32_t number);

/* Whether the peer has read enough for one more message to be queued. */
bool channel_has_room(const struct channel *channel);

/* How many more may be opened. */
size_t channel_room_for_commands(const struct channel *channel);
size_t channel_room_for_connections(const struct channel *channel);

/* CHANNEL_CONNECTIONS_MAX, or fewer if this process would have no descriptors left for commands. */
size_t channel_connections_max(void);

/* Takes over `fd`, which is a non-blocking pipe, socket or terminal, and closes it once each of its
 * `directions` has ended. */
void channel_open(struct channel *channel, uint32_t id, int fd, unsigned directions);

/* Ends a stream once what can be read now has been sent, though its writer may still be there. */
void channel_finish(struct channel *channel, uint32_t id);

/* Ends both directions at once, also of a stream that only the peer has opened. */
void channel_close(struct channel *channel, uint32_t id);
