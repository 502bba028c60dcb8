#include "daemon/helpers/shim/clients.h"

#include "common/fd.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/helpers/shim/control.h"
#include "daemon/helpers/shim/shim.h"
#include "daemon/lib/journal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EXIT_STATUS_MAX = 255,
    STATUS_HUNG_UP = 128 + SIGHUP,
};

enum client_state {
    CLIENT_AWAITS_PIPES,
    CLIENT_AWAITS_COMMAND,
    CLIENT_RUNNING,
    CLIENT_EXITED,
};

struct client {
    LIST_ENTRY(client) link;
    struct shim *shim;
    enum client_state state;
    int fd;
    uv_poll_t watch;
    struct frame_reader reader;
    int pipes[STANDARD_COUNT];
    uint32_t id;
};

/* These frames are few and small. A client that has left its socket full has stopped reading. */
static bool tell(const struct client *client, enum frame_type type, const void *payload,
                 size_t length)
{
    AUTO_BUFFER struct buffer frame = {0};

    frame_add(&frame, type, 0, payload, length);
    return send(client->fd, frame.data, frame.length, 0) == (ssize_t)frame.length;
}

static bool refuse(const struct client *client, const char *reason)
{
    tell(client, FRAME_REFUSED, reason, strlen(reason));
    return false;
}

static void count(const struct client *client, int change, const char *event, const char *key,
                  struct json *value)
{
    struct shim *shim = client->shim;
    struct json *record = json_new(JSON_OBJECT);

    shim->clients.running += change;
    status_set(shim->status_fd, STATUS_ATTACHED, shim->clients.running);
    json_set_string(record, "event", event);
    json_set_int(record, "id", client->id);
    json_set(record, key, value);
    journal_append(shim->journal, record);
}

static void end_command(struct client *client, uint32_t status)
{
    client->state = CLIENT_EXITED;
    mirror_flush(client->shim->volumes.mirror);
    count(client, -1, "detach", "status", json_new_int(status));
    disk_usage_request(&client->shim->disk_usage);
}

static bool start_command(struct client *client, const struct frame *frame)
{
    AUTO_ERROR struct error error = {0};
    struct shim *shim = client->shim;
    struct frame_run run;

    if (frame->type != FRAME_RUN || frame->length <= sizeof run)
        return false;
    memcpy(&run, frame->payload, sizeof run);
    if (run.version != FRAME_VERSION)
        return refuse(client, "another version of brig started the sandbox; run `brig stop` on it");
    if (!channel_has_room(shim->channel, STANDARD_COUNT))
        return refuse(client, "the sandbox has too many commands and connections; end some");
    for (int fd = 0; fd < STANDARD_COUNT; fd++)
        if (!fd_set_nonblocking(client->pipes[fd], true, &error))
            return refuse(client, error.message);

    /* brigd lets no command through while it needs a freeze, so whoever asked for it has died. */
    if (shim->frozen && !control_freeze(shim, false, &error))
        return refuse(client, error.message);

    client->state = CLIENT_RUNNING;
    client->id = shim_new_stream_ids(shim, STANDARD_COUNT);
    mirror_flush(shim->volumes.mirror);
    shim_set_guest_clock(shim);
    channel_send(shim->channel, FRAME_RUN, client->id, frame->payload, frame->length);
    for (int fd = 0; fd < STANDARD_COUNT; fd++)
        channel_open(shim->channel, client->id + fd, fd_steal(&client->pipes[fd]),
                     fd == STDIN_FILENO ? STREAM_SENDS : STREAM_RECEIVES);
    count(client, 1, "attach", "terminal", json_new_bool(run.terminal));
    return true;
}

static bool on_frame(struct client *client, const struct frame *frame)
{
    struct channel *channel = client->shim->channel;

    if (client->state == CLIENT_AWAITS_COMMAND)
        return start_command(client, frame);
    if (frame->type != FRAME_SIGNAL && frame->type != FRAME_RESIZE)
        return false;
    if (channel_has_room(channel, 0))
        channel_send(channel, frame->type, client->id, frame->payload, frame->length);
    return true;
}

static bool receive(struct client *client)
{
    AUTO_ERROR struct error ended = {0};
    struct frame frame;

    if (client->state == CLIENT_AWAITS_PIPES) {
        if (!socket_receive_fds(client->fd, client->pipes, STANDARD_COUNT, &ended))
            return false;
        client->state = CLIENT_AWAITS_COMMAND;
    }
    if (!frame_reader_fill(&client->reader, client->fd, &ended))
        return false;
    while (frame_reader_next(&client->reader, &frame))
        if (!on_frame(client, &frame))
            return false;
    return true;
}

static void on_closed(uv_handle_t *watch)
{
    struct client *client = watch->data;

    for (int fd = 0; fd < STANDARD_COUNT; fd++)
        fd_close(&client->pipes[fd]);
    close(client->fd);
    frame_reader_clear(&client->reader);
    free(client);
}

static void on_readable(uv_poll_t *watch, int status, int events)
{
    struct client *client = watch->data;
    struct channel *channel = client->shim->channel;

    (void)events;
    if (status == 0 && receive(client))
        return;
    if (client->state == CLIENT_RUNNING) {
        channel_send(channel, FRAME_HANG_UP, client->id, NULL, 0);
        end_command(client, STATUS_HUNG_UP);
    }
    for (int fd = 0; client->state == CLIENT_EXITED && fd < STANDARD_COUNT; fd++)
        channel_close(channel, client->id + fd);
    LIST_REMOVE(client, link);
    uv_close((uv_handle_t *)watch, on_closed);
}

void clients_add(struct shim *shim, int fd)
{
    struct client *client = memory_new(sizeof *client);

    *client = (struct client){.shim = shim, .fd = fd, .pipes = {-1, -1, -1}};
    client->reader.limit = FRAME_RUN_MAX;
    if (uv_poll_init(shim->loop, &client->watch, fd) < 0) {
        close(fd);
        free(client);
        return;
    }
    client->watch.data = client;
    uv_poll_start(&client->watch, UV_READABLE, on_readable);
    LIST_INSERT_HEAD(&shim->clients.list, client, link);
}

/* NULL if its client has gone. */
static struct client *find_running(const struct shim *shim, uint32_t id)
{
    struct client *client = LIST_FIRST(&shim->clients.list);

    while (client && (client->state != CLIENT_RUNNING || client->id != id))
        client = LIST_NEXT(client, link);
    return client;
}

bool clients_on_exit(struct shim *shim, const struct frame *frame)
{
    struct client *client = find_running(shim, frame->id);
    uint32_t status;

    if (!frame_get(frame, &status, sizeof status) || status > EXIT_STATUS_MAX)
        return false;
    if (client) {
        end_command(client, status);
        if (shim->stopping)
            tell(client, FRAME_STOPPED, NULL, 0);
        tell(client, FRAME_EXITED, &status, sizeof status);
    }
    return true;
}

bool clients_on_suspend(struct shim *shim, const struct frame *frame)
{
    const struct client *client = find_running(shim, frame->id);

    if (client)
        tell(client, FRAME_SUSPENDED, NULL, 0);
    return frame->length == 0;
}

bool clients_on_link(struct shim *shim, const struct frame *frame)
{
    AUTO_ERROR struct error refusal = {0};
    AUTO_FREE char *url = text_slice(frame->payload, frame->length);
    struct client *client = LIST_FIRST(&shim->clients.list);

    while (client && client->state != CLIENT_RUNNING)
        client = LIST_NEXT(client, link);
    channel_send_number(shim->channel, FRAME_VERDICT, frame->id,
                        client && strlen(url) == frame->length &&
                            net_admit_login(shim->net, url, &refusal) &&
                            tell(client, FRAME_LINK, url, frame->length));
    return true;
}
