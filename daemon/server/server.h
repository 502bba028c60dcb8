/* The daemon's loop: it listens, accepts, and winds down. */
#pragma once

#include "daemon/sandbox/services.h"
#include "daemon/server/mailbox.h"

#include <stdatomic.h>

enum {
    CONNECTIONS_MAX = 1024
};

/* Only the loop touches this, but for what is atomic or does not change after server_init. */
struct server {
    uv_loop_t loop;
    uv_pipe_t listener;
    uv_signal_t signals[2];
    uv_timer_t grace;
    struct mailbox mailbox;
    atomic_int subscribers; /* to events */
    struct services *services;
    char *build;
    int lock_fd;             /* on the state directory, until the process ends */
    struct strlist bare_env; /* stands in for the environment of a request that brings none */
    struct connection *connections;
    size_t connection_count;

    /* Of all connections together. */
    size_t jobs;
    size_t long_lines;           /* that are being read */
    atomic_size_t output_memory; /* taken by what clients have not read */

    atomic_bool stopping;
};

/* Takes over a listening socket. `services` need only have its locations until server_run,
 * and is given its events. */
bool server_init(struct server *server, struct services *services, int listener_fd, int lock_fd,
                 struct error *error);

/* Serves until server_stop. False when requests were still running at the end of the grace period:
 * their threads use the server and the services, so nothing may then be freed. */
bool server_run(struct server *server);

/* Stops listening, and ends server_run once the requests in progress have been answered. */
void server_stop(struct server *server);

/* For a connection that has closed. */
void server_forget(struct server *server, struct connection *connection);

/* After the services are cleared, since they publish events until then. */
void server_clear(struct server *server);
