/* Carries bytes both ways between two stream sockets.
 *
 * A relay reads only what it can pass on, so a peer that stops reading holds up its own connection
 * and costs the shim next to nothing. Bulk data is spliced through a few shared pipes. */
#pragma once

#include "common/buffer.h"

#include <stdbool.h>
#include <uv.h>

enum relay_filtering {
    RELAY_FILTER_ON,
    RELAY_FILTER_OFF, /* what follows passes as it is */
    RELAY_FILTER_END, /* the connection is closed, and `out` is not sent */
};

/* All optional. */
struct relay_hooks {
    /* Gets what the near side sends, and appends what the far side is to get for it. */
    enum relay_filtering (*filter)(void *context, const char *data, size_t length,
                                   struct buffer *out);
    /* While the filter is on: the first of what the far side sends after each call of that. */
    void (*observe)(void *context, const char *data, size_t length);
    /* The relay has ended, and is freed. */
    void (*closed)(void *context);
};

struct relay_pool *relay_pool_new(uv_loop_t *loop);

/* Takes over both sockets, which are non-blocking. `hooks` may be NULL. */
struct relay *relay_start(struct relay_pool *pool, int near_fd, int far_fd,
                          const struct relay_hooks *hooks, void *context);

/* For a filter: closes the far socket, and takes over another in its place. */
void relay_replace_far(struct relay *relay, int fd);

/* Resets both connections. */
void relay_abort(struct relay *relay);

/* Closes a socket so that its peer sees a reset, and not an orderly end. */
void relay_reset_socket(int *fd);
