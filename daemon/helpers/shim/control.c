#include "daemon/helpers/shim/control.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/shim/bridge.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/helpers/shim/shim.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/contract/control.h"
#include "proto/line.h"
#include "proto/reply.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define READ_SIZE (16 * KIB)

enum {
    FREEZE_TIMEOUT_MS = 5000,
    FREEZE_CHECK_MS = 1, /* cgroup v1 does not announce it */
};

struct connection {
    struct shim *shim;
    int fd;
    struct watch *watch;
    struct line_reader reader;
    struct json *reply; /* NULL until the request has come */
    struct buffer output;
    size_t output_sent;

    bool holds_freeze;
    struct alarm *freeze_check;
    int64_t freeze_deadline_ms;
};

static void release_freeze(struct connection *connection)
{
    struct shim *shim = connection->shim;

    alarm_free(&connection->freeze_check);
    if (!connection->holds_freeze)
        return;
    connection->holds_freeze = false;
    freezer_release(&shim->freezer);
    shim_set_guest_clock(shim);
    clients_resume(shim);
}

static void close_connection(struct connection *connection)
{
    release_freeze(connection);
    watch_free(&connection->watch);
    fd_close(&connection->fd);
    line_reader_clear(&connection->reader);
    json_free(connection->reply);
    buffer_wipe(&connection->output);
    free(connection);
}

/* `failure` is NULL for success. */
static void answer(void *context, const struct error *failure)
{
    struct connection *connection = context;
    AUTO_JSON struct json *refusal = failure ? reply_new_failure(failure) : NULL;

    json_write_line(failure ? refusal : connection->reply, &connection->output);
    watch_set(connection->watch, UV_WRITABLE);
}

static void check_freeze(void *context)
{
    AUTO_ERROR struct error error = {0};
    struct connection *connection = context;

    if (freezer_is_frozen(&connection->shim->freezer)) {
        json_set_bool(connection->reply, "held", true);
        answer(connection, NULL);
    } else if (clock_left_ms(connection->freeze_deadline_ms) > 0) {
        alarm_set(connection->freeze_check, FREEZE_CHECK_MS);
    } else {
        release_freeze(connection);
        error_set(&error, ERROR_TIMEOUT, "the sandbox's processes did not all freeze");
        answer(connection, &error);
    }
}

static void start_freeze(struct connection *connection)
{
    AUTO_ERROR struct error error = {0};

    connection->holds_freeze = freezer_hold(&connection->shim->freezer, &error);
    if (!connection->holds_freeze) {
        answer(connection, &error);
        return;
    }
    connection->freeze_deadline_ms = clock_now_ms() + FREEZE_TIMEOUT_MS;
    connection->freeze_check = alarm_new(connection->shim->loop, 0, check_freeze, connection);
    watch_set(connection->watch, UV_READABLE);
}

/* The requests that touch nothing but memory. */
static bool perform_at_once(struct shim *shim, const struct json *request, struct json *reply,
                            struct error *error)
{
    const char *op = json_get_string(request, "op");

    if (text_equal(op, CONTROL_FILE_PUT))
        return volumes_put_file(&shim->volumes, request, reply, error);
    if (text_equal(op, CONTROL_FILE_GET))
        return volumes_get_file(&shim->volumes, request, reply, error);
    if (text_equal(op, BRIDGE_PUT_CONFIG))
        return bridge_put_config(shim, request, error);
    return error_set(error, ERROR_UNSUPPORTED,
                     "the running sandbox does not know \"%s\"; run `brig stop` on it",
                     op ? op : "");
}

/* Each way leads to `answer`. Until then the connection is not watched, and so stays. */
static void take_request(struct connection *connection)
{
    AUTO_ERROR struct error error = {0};
    const char *line;
    size_t length;
    enum line_status status = line_reader_next(&connection->reader, &line, &length);

    if (status == LINE_WAITING)
        return;
    if (status == LINE_TOO_LONG)
        error_set(&error, ERROR_LIMIT, "the request is longer than %zu bytes", LINE_LENGTH_MAX);

    AUTO_JSON struct json *request = status == LINE_READY ? json_parse(line, length, &error) : NULL;
    const char *op = json_get_string(request, "op");

    watch_set(connection->watch, 0);
    line_reader_clear(&connection->reader);
    connection->reply = reply_new();
    if (text_equal(op, CONTROL_FREEZE))
        start_freeze(connection);
    else if (op && text_after(op, "net."))
        net_control(connection->shim->net, request, connection->reply, answer, connection);
    else if (request && perform_at_once(connection->shim, request, connection->reply, &error))
        answer(connection, NULL);
    else
        answer(connection, &error);
}

/* These two return whether the connection goes on. What follows the request is dropped. */
static bool receive(struct connection *connection)
{
    struct buffer *input = &connection->reader.pending;
    ssize_t count = read(connection->fd, buffer_reserve(input, READ_SIZE), READ_SIZE);

    if (count > 0 && !connection->reply) {
        buffer_commit(input, count);
        take_request(connection);
    }
    return count > 0 || (count < 0 && errno == EAGAIN);
}

static bool send_output(struct connection *connection)
{
    const struct buffer *output = &connection->output;
    ssize_t count = write(connection->fd, output->data + connection->output_sent,
                          output->length - connection->output_sent);

    if (count < 0)
        return errno == EAGAIN;
    connection->output_sent += count;
    if (connection->output_sent < output->length)
        return true;
    watch_set(connection->watch, UV_READABLE);
    return connection->holds_freeze;
}

static void on_ready(void *context, int events)
{
    struct connection *connection = context;
    bool has_output = connection->output_sent < connection->output.length;

    (void)events;
    if (!(has_output ? send_output(connection) : receive(connection)))
        close_connection(connection);
}

void control_add(struct shim *shim, int fd)
{
    struct connection *connection = memory_new(sizeof *connection);

    *connection = (struct connection){.shim = shim, .fd = fd, .reader.limit = LINE_LENGTH_MAX};
    connection->watch = watch_new(shim->loop, fd, UV_READABLE, on_ready, connection);
}
