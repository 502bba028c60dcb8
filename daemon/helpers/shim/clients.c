#include "daemon/helpers/shim/clients.h"

#include "common/fd.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/helpers/shim/shim.h"
#include "daemon/lib/journal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EXIT_STATUS_MAX = 255,
    STATUS_SIGNAL_BASE = 128,
};

enum client_state {
    CLIENT_AWAITS_PIPES,
    CLIENT_AWAITS_COMMAND,
    CLIENT_STARTING, /* its command waits for the mirror, and for the end of a freeze */
    CLIENT_RUNNING,
    CLIENT_EXITING, /* its status waits for the mirror */
    CLIENT_EXITED,
};

struct client {
    LIST_ENTRY(client) link;
    struct shim *shim;
    enum client_state state;
    int fd;
    struct watch *watch;
    struct frame_reader reader;
    int pipes[STANDARD_COUNT];
    struct buffer command; /* the payload of FRAME_RUN, until it is sent */
    uint64_t mirror_pass;
    uint32_t id, status;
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

static void count_out(struct client *client)
{
    client->state = CLIENT_EXITED;
    count(client, -1, "detach", "status", json_new_int(client->status));
    disk_usage_request(&client->shim->disk_usage);
}

static void report_exit(const struct client *client)
{
    if (client->shim->stopping)
        tell(client, FRAME_STOPPED, NULL, 0);
    tell(client, FRAME_EXITED, &client->status, sizeof client->status);
}

static bool start_command(struct client *client)
{
    AUTO_ERROR struct error error = {0};
    struct shim *shim = client->shim;
    struct frame_run run;

    if (shim->stopping || shim->end.code != ERROR_NONE)
        return refuse(client, "the sandbox ended before the command could start");
    if (channel_room_for_commands(shim->channel) == 0)
        return refuse(client, "the sandbox runs too many commands; end some");
    for (int fd = 0; fd < STANDARD_COUNT; fd++)
        if (!fd_set_nonblocking(client->pipes[fd], true, &error))
            return refuse(client, error.message);

    client->state = CLIENT_RUNNING;
    client->id = shim_new_stream_ids(shim, STANDARD_COUNT);
    shim_set_guest_clock(shim);
    channel_send(shim->channel, FRAME_RUN, client->id, client->command.data,
                 client->command.length);
    for (int fd = 0; fd < STANDARD_COUNT; fd++)
        channel_open(shim->channel, client->id + fd, fd_steal(&client->pipes[fd]),
                     fd == STDIN_FILENO ? STREAM_SENDS : STREAM_RECEIVES);
    memcpy(&run, client->command.data, sizeof run);
    buffer_wipe(&client->command);
    count(client, 1, "attach", "terminal", json_new_bool(run.terminal));
    return true;
}

/* Takes the step that a client waits for, if its time has come. This and the functions below return
 * whether the client stays. */
static bool advance(struct client *client)
{
    if (!mirror_has_finished(client->shim->volumes.mirror, client->mirror_pass))
        return true;
    if (client->state == CLIENT_STARTING && !freezer_is_held(&client->shim->freezer))
        return start_command(client);
    if (client->state == CLIENT_EXITING) {
        count_out(client);
        report_exit(client);
    }
    return true;
}

/* A command sees what the host wrote before it began, and the host what it wrote before it ended.
 */
static bool await_mirror(struct client *client, enum client_state state)
{
    client->state = state;
    client->mirror_pass = mirror_request(client->shim->volumes.mirror);
    return advance(client);
}

static bool take_command(struct client *client, const struct frame *frame)
{
    struct frame_run run;

    if (frame->type != FRAME_RUN || frame->length <= sizeof run)
        return false;
    memcpy(&run, frame->payload, sizeof run);
    if (run.version != FRAME_VERSION)
        return refuse(client, "another version of brig started the sandbox; run `brig stop` on it");
    buffer_add(&client->command, frame->payload, frame->length);
    return await_mirror(client, CLIENT_STARTING);
}

/* A command that has not started has no handlers, so each signal that is relayed would end it. */
static bool on_frame_before_start(struct client *client, const struct frame *frame)
{
    uint32_t number;

    if (frame->type == FRAME_RESIZE)
        return frame_get(frame, client->command.data + offsetof(struct frame_run, window),
                         sizeof(struct winsize));
    if (frame_get(frame, &number, sizeof number)) {
        client->status = STATUS_SIGNAL_BASE + number;
        report_exit(client);
    }
    return false;
}

static bool on_frame(struct client *client, const struct frame *frame)
{
    struct channel *channel = client->shim->channel;

    if (client->state == CLIENT_AWAITS_COMMAND)
        return take_command(client, frame);
    if (frame->type != FRAME_SIGNAL && frame->type != FRAME_RESIZE)
        return false;
    if (client->state == CLIENT_STARTING)
        return on_frame_before_start(client, frame);
    if (channel_has_room(channel))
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

static void remove_client(struct client *client)
{
    struct shim *shim = client->shim;

    if (client->state == CLIENT_RUNNING) {
        channel_send(shim->channel, FRAME_HANG_UP, client->id, NULL, 0);
        client->status = STATUS_SIGNAL_BASE + SIGHUP;
    }
    if (client->state == CLIENT_RUNNING || client->state == CLIENT_EXITING)
        count_out(client);
    for (int fd = 0; fd < STANDARD_COUNT; fd++) {
        if (client->state == CLIENT_EXITED)
            channel_close(shim->channel, client->id + fd);
        fd_close(&client->pipes[fd]);
    }
    LIST_REMOVE(client, link);
    watch_free(&client->watch);
    close(client->fd);
    frame_reader_clear(&client->reader);
    buffer_wipe(&client->command);
    free(client);
}

static void on_readable(void *client, int events)
{
    (void)events;
    if (!receive(client))
        remove_client(client);
}

void clients_add(struct shim *shim, int fd)
{
    struct client *client = memory_new(sizeof *client);

    *client = (struct client){.shim = shim, .fd = fd, .pipes = {-1, -1, -1}};
    client->reader.limit = FRAME_RUN_MAX;
    client->watch = watch_new(shim->loop, fd, UV_READABLE, on_readable, client);
    LIST_INSERT_HEAD(&shim->clients.list, client, link);
}

void clients_resume(struct shim *shim)
{
    for (struct client *next, *client = LIST_FIRST(&shim->clients.list); client; client = next) {
        next = LIST_NEXT(client, link);
        if (!advance(client))
            remove_client(client);
    }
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
        client->status = status;
        await_mirror(client, CLIENT_EXITING);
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
