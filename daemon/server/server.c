#include "daemon/server/server.h"

#include "common/env.h"
#include "common/path.h"
#include "daemon/lib/proxy_env.h"
#include "daemon/server/connection.h"
#include "proto/build.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    GRACE_MS = 20 * 1000
};

/* The daemon's own variables that a bare request gets: settings and places, and no credential. */
static const char *const bare_variables[] = {
    "BRIG_*",      "HOME",          "PATH", "XDG_*", "DBUS_SESSION_BUS_ADDRESS",
    PROXY_ENV_ALL, "SSL_CERT_FILE", NULL,
};

static void on_connection(uv_stream_t *listener, int status)
{
    struct server *server = listener->data;
    if (status < 0)
        return;
    /* A subscriber that half-closed and then went away is otherwise noticed at the next event. */
    if (server->connection_count >= CONNECTIONS_MAX)
        for (struct connection *other = server->connections; other; other = other->next)
            connection_advance(other);

    struct connection *connection = connection_new(server);
    connection->next = server->connections;
    server->connections = connection;
    connection_accept(connection, listener, ++server->connection_count <= CONNECTIONS_MAX);
}

void server_forget(struct server *server, struct connection *connection)
{
    struct connection **link = &server->connections;
    while (*link != connection)
        link = &(*link)->next;
    *link = connection->next;
    if (--server->connection_count == 0 && server->stopping)
        uv_stop(&server->loop);
}

static void on_grace_over(uv_timer_t *grace)
{
    uv_stop(grace->loop);
}

void server_stop(struct server *server)
{
    if (atomic_exchange(&server->stopping, true))
        return;
    unlink(server->services->locations.socket);
    uv_close((uv_handle_t *)&server->listener, NULL);
    uv_timer_start(&server->grace, on_grace_over, server->connections ? GRACE_MS : 0, 0);
    for (struct connection *connection = server->connections; connection;
         connection = connection->next)
        connection_advance(connection);
}

static void on_signal(uv_signal_t *signal, int number)
{
    (void)number;
    server_stop(signal->data);
}

static void broadcast(void *recipient, struct buffer *line)
{
    const struct server *server = recipient;

    for (struct connection *connection = server->connections; connection;
         connection = connection->next)
        connection_send_event(connection, line);
}

static void publish(void *context, const struct json *event)
{
    struct server *server = context;
    struct buffer line = {0};

    if (server->subscribers == 0)
        return;
    json_write_line(event, &line);
    mailbox_post(&server->mailbox, broadcast, server, &line);
}

bool server_init(struct server *server, struct services *services, int listener_fd, int lock_fd,
                 struct error *error)
{
    static const int stop_signals[ARRAY_COUNT(server->signals)] = {SIGINT, SIGTERM};
    AUTO_FREE char *program = path_self(error);
    if (!program)
        return false;
    *server = (struct server){

        .services = services,
        .build = build_id(program),
        .lock_fd = lock_fd,
    };
    services->events = (struct events){publish, server};

    AUTO_STRLIST struct strlist own_env = {0};
    env_add_own(&own_env);
    env_copy(&server->bare_env, &own_env, bare_variables);

    int failure = uv_loop_init(&server->loop);
    if (failure)
        return error_set(error, ERROR_FAILED, "cannot start the loop: %s", uv_strerror(failure));
    mailbox_init(&server->mailbox, &server->loop);
    uv_timer_init(&server->loop, &server->grace);
    for (size_t i = 0; i < ARRAY_COUNT(server->signals); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], on_signal, stop_signals[i]);
    }
    uv_pipe_init(&server->loop, &server->listener, false);
    server->listener.data = server;
    failure = uv_pipe_open(&server->listener, listener_fd);
    if (!failure)
        failure = uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);
    return !failure || error_set(error, ERROR_FAILED, "cannot listen: %s", uv_strerror(failure));
}

bool server_run(struct server *server)
{
    uv_run(&server->loop, UV_RUN_DEFAULT);
    return server->connection_count == 0;
}

void server_clear(struct server *server)
{
    mailbox_close(&server->mailbox);
    uv_close((uv_handle_t *)&server->grace, NULL);
    for (size_t i = 0; i < ARRAY_COUNT(server->signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    strlist_clear(&server->bare_env);
    free(server->build);
}
