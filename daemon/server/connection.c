#include "daemon/server/connection.h"

#include "common/socket.h"
#include "daemon/server/job.h"

#include <poll.h>
#include <stdlib.h>

#define UNREAD_OUTPUT_MAX (4 * MIB)
#define ALL_OUTPUT_MEMORY (16 * MIB)
#define UNREAD_OUTPUT_WHEN_SHORT (16 * KIB)
#define LONG_LINE_LENGTH (64 * KIB)

enum {
    READ_SIZE = 16 * 1024,
    JOBS_MAX = 64,
    ALL_JOBS = 128, /* past this, a connection has one at a time */
    LONG_LINES_MAX = 16,
};

struct outgoing {
    uv_write_t write;
    struct buffer line;
};

static uv_stream_t *stream_of(struct connection *connection)
{
    return (uv_stream_t *)&connection->pipe;
}

bool connection_is_hung_up(const struct connection *connection)
{
    struct pollfd watch = {.fd = connection->fd, .events = POLLOUT};
    return poll(&watch, 1, 0) > 0 && (watch.revents & (POLLHUP | POLLERR));
}

static size_t memory_of(const struct buffer *line)
{
    return line->capacity + sizeof(struct outgoing);
}

void connection_count_output(struct connection *connection, const struct buffer *line)
{
    connection->unread_bytes += line->length;
    connection->server->output_memory += memory_of(line);
}

bool connection_is_behind(const struct connection *connection)
{
    bool is_short = connection->server->output_memory > ALL_OUTPUT_MEMORY;

    return connection->unread_bytes > (is_short ? UNREAD_OUTPUT_WHEN_SHORT : UNREAD_OUTPUT_MAX);
}

static void break_off(struct connection *connection)
{
    if (connection->state >= CONNECTION_BROKEN)
        return;
    connection->state = CONNECTION_BROKEN;
    shutdown(connection->fd, SHUT_RDWR);
}

static void finish_write(struct connection *connection, struct outgoing *outgoing, int status)
{
    connection->unread_bytes -= outgoing->line.length;
    connection->server->output_memory -= memory_of(&outgoing->line);
    buffer_wipe(&outgoing->line);
    free(outgoing);
    if (status < 0)
        break_off(connection);
}

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;
    finish_write(connection, (struct outgoing *)write, status);
    connection_advance(connection);
}

void connection_send(struct connection *connection, struct buffer *line)
{
    struct outgoing *outgoing = memory_new(sizeof *outgoing);
    outgoing->line = *line;
    *line = (struct buffer){0};
    uv_buf_t bytes = uv_buf_init(outgoing->line.data, (unsigned)outgoing->line.length);
    if (connection->state >= CONNECTION_BROKEN ||
        uv_write(&outgoing->write, stream_of(connection), &bytes, 1, on_written) < 0)
        finish_write(connection, outgoing, UV_EPIPE);
}

void connection_subscribe(struct connection *connection)
{
    if (!connection->subscribed)
        connection->server->subscribers++;
    connection->subscribed = true;
}

void connection_send_event(struct connection *connection, const struct buffer *line)
{
    if (!connection->subscribed)
        return;
    /* Events cannot wait, and dropping some would mislead. */
    if (connection_is_behind(connection))
        break_off(connection);
    struct buffer copy = {0};
    buffer_add(&copy, line->data, line->length);
    connection_count_output(connection, &copy);
    connection_send(connection, &copy);
    connection_advance(connection);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    struct connection *connection = handle->data;
    *room = uv_buf_init(buffer_reserve(&connection->reader.pending, READ_SIZE), READ_SIZE);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    (void)room;
    struct connection *connection = stream->data;
    if (size >= 0) {
        buffer_commit(&connection->reader.pending, (size_t)size);
    } else if (size == UV_EOF) {
        buffer_add_char(&connection->reader.pending, '\n'); /* the last line need not have one */
        connection->state = CONNECTION_FINISHING;
    } else {
        break_off(connection);
    }
    connection_advance(connection);
}

static bool can_start_job(const struct connection *connection)
{
    return connection->state < CONNECTION_BROKEN && !connection->server->stopping &&
           !connection->awaits_bare_reply &&
           connection->jobs < (connection->server->jobs < ALL_JOBS ? JOBS_MAX : 1) &&
           !connection_is_behind(connection);
}

/* Starts a job for each whole line. True when it has run out of lines. */
static bool dispatch(struct connection *connection)
{
    while (can_start_job(connection)) {
        const char *line = NULL;
        size_t length = 0;
        enum line_status status = line_reader_next(&connection->reader, &line, &length);
        if (status == LINE_WAITING)
            return true;
        if (status == LINE_READY) {
            job_start(connection, line, length);
        } else {
            AUTO_ERROR struct error error = {0};
            error_set(&error, ERROR_LIMIT, "the line is longer than %zu bytes", LINE_LENGTH_MAX);
            job_refuse(connection, &error);
        }
    }
    return false;
}

/* A few connections at a time read a long line, and the others wait with the start of theirs. */
static bool may_read_on(struct connection *connection)
{
    if (connection->reads_long_line || connection->reader.pending.length < LONG_LINE_LENGTH)
        return true;
    connection->reads_long_line = connection->server->long_lines < LONG_LINES_MAX;
    connection->server->long_lines += connection->reads_long_line;
    return connection->reads_long_line;
}

static void end_long_line(struct connection *connection)
{
    struct server *server = connection->server;

    if (!connection->reads_long_line)
        return;
    connection->reads_long_line = false;
    if (server->long_lines-- == LONG_LINES_MAX)
        for (struct connection *other = server->connections; other; other = other->next)
            connection_advance(other);
}

static bool is_finished(const struct connection *connection)
{
    if (connection->jobs > 0)
        return false;
    if (connection->state == CONNECTION_BROKEN)
        return true;
    if (connection->server->stopping)
        return connection->unread_bytes == 0 || connection->subscribed;
    return connection->state == CONNECTION_FINISHING && connection->unread_bytes == 0 &&
           (!connection->subscribed || connection_is_hung_up(connection));
}

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    if (connection->subscribed)
        connection->server->subscribers--;
    server_forget(connection->server, connection);
    end_long_line(connection);
    line_reader_clear(&connection->reader);
    free(connection);
}

void connection_advance(struct connection *connection)
{
    if (connection->state == CONNECTION_CLOSING || connection->dispatching)
        return;
    connection->dispatching = true;
    bool wants_input =
        dispatch(connection) && connection->state == CONNECTION_OPEN && may_read_on(connection);
    if (connection->reader.pending.length < LONG_LINE_LENGTH)
        end_long_line(connection);
    connection->dispatching = false;

    if (wants_input && !connection->reading)
        uv_read_start(stream_of(connection), on_allocate, on_read);
    else if (!wants_input && connection->reading)
        uv_read_stop(stream_of(connection));
    connection->reading = wants_input;

    if (is_finished(connection)) {
        connection->state = CONNECTION_CLOSING;
        uv_close((uv_handle_t *)&connection->pipe, on_closed);
    }
}

struct connection *connection_new(struct server *server)
{
    struct connection *connection = memory_new(sizeof *connection);
    connection->fd = -1;
    connection->server = server;
    connection->reader.limit = LINE_LENGTH_MAX;
    uv_pipe_init(&server->loop, &connection->pipe, false);
    connection->pipe.data = connection;
    return connection;
}

void connection_accept(struct connection *connection, uv_stream_t *listener, bool has_room)
{
    if (uv_accept(listener, stream_of(connection)) < 0 ||
        uv_fileno((uv_handle_t *)&connection->pipe, &connection->fd) < 0 ||
        !socket_peer_is_self(connection->fd)) {
        break_off(connection);
    } else if (!has_room) {
        AUTO_ERROR struct error error = {0};
        error_set(&error, ERROR_LIMIT, "brigd already has %d connections; close some and try again",
                  CONNECTIONS_MAX);
        job_refuse(connection, &error);
        connection->state = CONNECTION_FINISHING;
    }
    connection_advance(connection);
}
