/* One client: its lines in, its lines out, and the order between them.
 *
 * A request without an id is answered before the next line is read. Those with one run side by
 * side. A client that does not read its answers is not read from.
 *
 * The connections share the daemon's memory and threads. Once those are short, each is held to a
 * little, so the total has a bound, and no client can keep another from being answered. */
#pragma once

#include "daemon/server/server.h"
#include "proto/line.h"

enum connection_state {
    CONNECTION_OPEN,
    CONNECTION_FINISHING, /* no more input will come; what has come is still answered */
    CONNECTION_BROKEN,    /* nothing can be sent; it waits for its jobs, which use its descriptor */
    CONNECTION_CLOSING,
};

struct connection {
    uv_pipe_t pipe;
    int fd;
    struct server *server;
    struct connection *next;
    enum connection_state state;
    struct line_reader reader;
    bool reading;
    bool dispatching;
    bool subscribed;
    bool reads_long_line;
    bool awaits_bare_reply;
    size_t jobs;
    atomic_size_t unread_bytes; /* sent, or on their way to the loop, and not yet written */
};

struct connection *connection_new(struct server *server);

/* A client for which there is no room is told so and closed. */
void connection_accept(struct connection *connection, uv_stream_t *listener, bool has_room);

/* Does whatever has become possible: starts requests, resumes reading, or closes. The connection is
 * freed later, from the loop. */
void connection_advance(struct connection *connection);

/* These two are for any thread. A line is counted when it is made, so that those on their way to
 * the loop hold back the next. */
void connection_count_output(struct connection *connection, const struct buffer *line);
bool connection_is_behind(const struct connection *connection);

/* Takes the contents of a line over, which has been counted. */
void connection_send(struct connection *connection, struct buffer *line);

void connection_subscribe(struct connection *connection);
void connection_send_event(struct connection *connection, const struct buffer *line);

/* Whether the client has closed both ways. A job may ask this from its thread. */
bool connection_is_hung_up(const struct connection *connection);
