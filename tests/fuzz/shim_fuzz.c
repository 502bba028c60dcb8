/* All that a guest can tell its shim while two commands run: frames on the channel, text on the
 * console, and the path and status of a chmod. */
/* Sources: daemon/helpers/shim/guest.c daemon/helpers/shim/clients.c */
/* Sources: daemon/helpers/supervisor/mode_call.c daemon/lib/channel/channel.c */
/* Sources: daemon/lib/channel/frame.c daemon/lib/channel/streams.c */
/* Libraries: brig_shim */
#include "common/fd.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/helpers/shim/shim.h"
#include "daemon/helpers/supervisor/mode_call.h"
#include "tests/fuzz/fuzz.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    COMMAND_COUNT = 2,
    READY_TIMEOUT_MS = 60000,
};

/* There is no network here. Login links have a fuzzer of their own. */
bool net_admit_login(struct net *net, const char *url, struct error *error)
{
    (void)net;
    return text_after(url, "https://") || error_set(error, ERROR_REFUSED, "not a login");
}

void net_control(struct net *net, const struct json *request, struct json *reply,
                 net_callback *callback, void *context)
{
    (void)net, (void)request, (void)reply, (void)callback, (void)context;
    abort();
}

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Returns one end, and stores the other. */
static int make_pair(int *other)
{
    int ends[2];

    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    *other = ends[1];
    return ends[0];
}

static void send_frame(int fd, enum frame_type type, const void *payload, size_t length)
{
    AUTO_BUFFER struct buffer frame = {0};

    frame_add(&frame, type, 0, payload, length);
    send(fd, frame.data, frame.length, 0);
}

/* Does what brig-attach does. Returns its socket, and stores the far end of its streams. */
static int start_command(struct shim *shim, int *streams_fd)
{
    AUTO_ERROR struct error error = {0};
    AUTO_CLOSE int stream = make_pair(streams_fd);
    const struct {
        struct frame_run head;
        char strings[8];
    } run = {{.version = FRAME_VERSION, .argument_count = 1}, "/\0true"};
    int fd;

    clients_add(shim, make_pair(&fd));
    require(socket_send_fds(fd, (int[]){stream, stream, stream}, STANDARD_COUNT, &error));
    send_frame(fd, FRAME_RUN, &run, sizeof run);
    uv_run(shim->loop, UV_RUN_NOWAIT);
    return fd;
}

static void feed_channel(struct shim *shim, int guest_fd, const char *data, size_t size)
{
    struct pollfd work = {.fd = channel_poll_fd(shim->channel), .events = POLLIN};
    size_t step = size > 0 ? 1 + (uint8_t)data[0] + size / 32 : 1;

    for (size_t at = 1; at < size && !shim->end.code; at += step) {
        send(guest_fd, data + at, size - at < step ? size - at : step, 0);
        while (poll(&work, 1, 0) > 0 && channel_dispatch(shim->channel, &shim->end))
            continue;
    }
}

/* The quote reaches the user's terminal. */
static void feed_console(struct shim *shim, const char *data, size_t size)
{
    AUTO_ERROR struct error error = {0};
    int guest_fd;
    AUTO_CLOSE int console_fd = make_pair(&guest_fd);

    send(guest_fd, data, size, 0);
    close(guest_fd);
    shim->supervisor.console_fd = console_fd;
    error_set(&error, ERROR_FAILED, "it ended");
    shim_quote_console(shim, &error);
    require(!strpbrk(error.message, "\033\a\b\r"));
}

static void feed_chmod(const char *data, size_t size)
{
    AUTO_FREE char *status = text_slice(data, size);
    struct mode_call call = {0};
    struct mode_caller caller;
    size_t length = size < sizeof call.path ? size : sizeof call.path;

    memset(call.path, 'x', sizeof call.path);
    memcpy(call.path, data, length);
    if (mode_call_check_path(&call, (ssize_t)length) == 0)
        require(strnlen(call.path, length) < length && call.fd >= 0);
    mode_call_parse_caller(status, &caller);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uv_loop_t loop;
    struct shim shim = {.boot.ready_timeout_ms = READY_TIMEOUT_MS,
                        .loop = &loop,
                        .status_fd = -1,
                        .boot_layer.host_name = (char[]){"fuzz"},
                        .supervisor.console_fd = -1};
    int clients[COMMAND_COUNT], streams[COMMAND_COUNT];
    AUTO_CLOSE int guest_fd = -1;
    int channel_fd = make_pair(&guest_fd);

    signal(SIGPIPE, SIG_IGN);
    require(uv_loop_init(&loop) == 0);
    disk_usage_init(&shim.disk_usage, &loop, "/nonexistent", -1);
    shim.disk_usage.not_before_ms = INT64_MAX;
    send_frame(guest_fd, FRAME_READY, NULL, 0);
    require(shim_meet_guest(&shim, channel_fd, &shim.end));
    for (int i = 0; i < COMMAND_COUNT; i++)
        clients[i] = start_command(&shim, &streams[i]);
    require(shim.clients.running == COMMAND_COUNT);

    feed_channel(&shim, guest_fd, (const char *)data, size);
    feed_console(&shim, (const char *)data, size);
    feed_chmod((const char *)data, size);

    /* Whatever the guest has said, each command is counted out once. */
    for (int i = 0; i < COMMAND_COUNT; i++) {
        close(clients[i]);
        close(streams[i]);
    }
    while (!LIST_EMPTY(&shim.clients.list))
        uv_run(&loop, UV_RUN_ONCE);
    require(shim.clients.running == 0);

    uv_close((uv_handle_t *)&shim.disk_usage.timer, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    require(uv_loop_close(&loop) == 0);
    channel_free(shim.channel);
    free(shim.disk_usage.path);
    buffer_clear(&shim.console);
    error_clear(&shim.end);
    return 0;
}
