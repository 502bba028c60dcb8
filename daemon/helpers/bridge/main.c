/* brig-bridge SANDBOX DIR: offers a sandbox the user's SSH agent and MCP servers. The shim starts
 * it, and it ends when the shim does. Each connection of the guest's has a thread. See
 * daemon/lib/contract/bridge_stream.h. */
#include "common/clock.h"
#include "common/fd.h"
#include "common/program.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/helpers/bridge/approvals.h"
#include "daemon/helpers/bridge/mcp_session.h"
#include "daemon/helpers/bridge/ssh_agent.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/contract/bridge_stream.h"
#include "proto/line.h"
#include "proto/reply.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CONNECTIONS_MAX = 64,
    REQUEST_TIMEOUT_MS = 5000,
    END_TIMEOUT_MS = 5000,
    END_PAUSE_MS = 10,
};

struct server {
    struct bridge bridge;
    atomic_int connection_count;
};

struct connection {
    struct server *server;
    int fd;
};

/* An SSH agent's message starts with the high byte of a small length, and no name starts so. */
static void *serve_guest(void *context)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE struct connection *connection = context;
    struct server *server = connection->server;
    char first;

    if (fd_wait(connection->fd, POLLIN, DEADLINE_NEVER, &ignored) &&
        recv(connection->fd, &first, 1, MSG_PEEK) == 1)
        (first == 0 ? ssh_agent_serve : mcp_session_serve)(&server->bridge, connection->fd);
    fd_close(&connection->fd);
    server->connection_count--;
    return NULL;
}

static void admit_guest(struct server *server)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE struct connection *connection = memory_new(sizeof *connection);
    pthread_t thread;

    connection->server = server;
    if (!socket_receive_fds(server->bridge.link_fd, &connection->fd, 1, &ignored))
        return;
    if (++server->connection_count <= CONNECTIONS_MAX &&
        pthread_create(&thread, NULL, serve_guest, connection) == 0) {
        pthread_detach(thread);
        connection = NULL;
    } else {
        fd_close(&connection->fd);
        server->connection_count--;
    }
}

static bool perform(struct bridge *bridge, struct json *request, struct json *reply,
                    struct error *error)
{
    const char *op = json_get_string(request, "op");

    if (text_equal(op, BRIDGE_OFFER))
        bridge_take_offer(bridge, request, reply);
    else if (text_equal(op, BRIDGE_APPROVALS))
        approvals_list(bridge->approvals, reply);
    else if (text_equal(op, BRIDGE_ANSWER))
        return approvals_answer(bridge->approvals, request, reply, error);
    else
        return error_set(error, ERROR_UNSUPPORTED,
                         "another version of brig started %s; run `brig stop` on it",
                         bridge->sandbox);
    return true;
}

/* Only brigd connects, and it sends its request at once, so this thread can wait for that. */
static void serve_control(struct bridge *bridge)
{
    AUTO_ERROR struct error error = {0};
    AUTO_CLOSE int fd = accept4(BRIDGE_CONTROL_FD, NULL, NULL, SOCK_CLOEXEC);
    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = LINE_LENGTH_MAX};

    if (fd < 0 || !socket_peer_is_self(fd))
        return;

    AUTO_JSON struct json *request =
        line_receive(&reader, fd, clock_now_ms() + REQUEST_TIMEOUT_MS, &error);
    AUTO_JSON struct json *reply = reply_new();
    if (!request || !perform(bridge, request, reply, &error))
        reply_fail(reply, &error);
    line_send(fd, reply, &error);
}

static void serve(struct server *server)
{
    struct pollfd inputs[] = {{BRIDGE_LINK_FD, POLLIN}, {BRIDGE_CONTROL_FD, POLLIN}};

    for (;;) {
        if (poll(inputs, ARRAY_COUNT(inputs), -1) <= 0)
            continue;
        if (inputs[0].revents & ~POLLIN)
            return;
        if (inputs[0].revents)
            admit_guest(server);
        if (inputs[1].revents)
            serve_control(&server->bridge);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("brig-bridge is started by brig-shim\n", stderr);
        return 2;
    }
    prctl(PR_SET_DUMPABLE, 0); /* a core file would hold the servers' credentials */
    signal(SIGPIPE, SIG_IGN);
    program_set_state_dir(argv[3]);

    struct server server = {{argv[1], argv[2], BRIDGE_LINK_FD, approvals_new(),
                             PTHREAD_MUTEX_INITIALIZER, json_new(JSON_OBJECT)}};
    serve(&server);
    close(BRIDGE_CONTROL_FD);

    /* The threads have seen the link hang up too, and are ending their servers and dialogs. */
    int64_t deadline_ms = clock_now_ms() + END_TIMEOUT_MS;
    while (server.connection_count > 0 && clock_left_ms(deadline_ms) > 0)
        clock_sleep_ms(END_PAUSE_MS);
    _exit(0);
}
