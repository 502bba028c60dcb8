/* The shim's dealings with the guest, whose every frame is hostile. */
#include "common/clock.h"
#include "common/fd.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/helpers/shim/bridge.h"
#include "daemon/helpers/shim/shim.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define CONSOLE_KEPT (4 * KIB)

enum {
    CONSOLE_LINES_QUOTED = 12
};

static bool on_frame(void *context, const struct frame *frame)
{
    struct shim *shim = context;

    switch (frame->type) {
    case FRAME_READY:
        shim->ready = true;
        return true;
    case FRAME_EXITED:
        return clients_on_exit(shim, frame);
    case FRAME_SUSPENDED:
        return clients_on_suspend(shim, frame);
    case FRAME_BRIDGE:
        return bridge_on_frame(shim, frame);
    case FRAME_LINK:
        return clients_on_link(shim, frame);
    default:
        return false;
    }
}

bool shim_read_console(struct shim *shim)
{
    struct buffer *console = &shim->console;
    ssize_t count =
        read(shim->supervisor.console_fd, buffer_reserve(console, CONSOLE_KEPT), CONSOLE_KEPT);

    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    buffer_commit(console, count);
    for (char *nul = console->data;
         (nul = memchr(nul, '\0', console->data + console->length - nul));)
        *nul = ' ';
    if (console->length > CONSOLE_KEPT)
        buffer_consume(console, console->length - CONSOLE_KEPT);
    return true;
}

bool shim_quote_console(struct shim *shim, struct error *error)
{
    AUTO_STRLIST struct strlist lines = {0};
    AUTO_BUFFER struct buffer quote = {0};

    /* With every writer gone, the console has an end. */
    supervisor_end(&shim->supervisor);
    while (shim_read_console(shim))
        continue;

    strlist_split(&lines, buffer_text(&shim->console), "\r\n");
    size_t first = lines.count > CONSOLE_LINES_QUOTED ? lines.count - CONSOLE_LINES_QUOTED : 0;
    for (size_t i = first; i < lines.count; i++) {
        buffer_add_text(&quote, "\n  ");
        text_add_printable(&quote, lines.items[i], strlen(lines.items[i]), "");
    }
    return error_set(error, error->code, "%s; %s%s", error->message,
                     lines.count ? "its console's last lines were:" : "its console is empty",
                     buffer_text(&quote));
}

static void send_setup(struct shim *shim)
{
    const struct boot_layer *layer = &shim->boot_layer;
    struct frame_setup setup = {layer->user, shim->boot.plan.sudo || layer->user == 0};
    AUTO_BUFFER struct buffer payload = {0};

    if (shim->boot.qemu)
        setup.inodes_allowed = getdtablesize(); /* virtiofsd has our limit */
    buffer_add(&payload, &setup, sizeof setup);
    buffer_add(&payload, layer->host_name, strlen(layer->host_name) + 1);
    frame_add_strings(&payload, &layer->env);
    channel_send(shim->channel, FRAME_SETUP, 0, payload.data, payload.length);
}

static bool await_ready(struct shim *shim, struct error *error)
{
    const char *guest = shim->boot.qemu ? "the VM" : "the container";
    int64_t deadline_ms = clock_now_ms() + shim->boot.ready_timeout_ms;
    struct pollfd inputs[] = {
        {.fd = channel_poll_fd(shim->channel), .events = POLLIN},
        {.fd = shim->supervisor.console_fd, .events = POLLIN},
    };

    while (!shim->ready) {
        if (clock_left_ms(deadline_ms) == 0)
            return error_set(error, ERROR_TIMEOUT,
                             "%s was not ready within %d s, which BRIG_READY_TIMEOUT can raise",
                             guest, (int)(shim->boot.ready_timeout_ms / 1000));
        if (poll(inputs, ARRAY_COUNT(inputs), clock_left_ms(deadline_ms)) <= 0)
            continue;
        if (inputs[1].revents && !shim_read_console(shim))
            inputs[1].fd = -1;
        if (inputs[0].revents && !channel_dispatch(shim->channel, error))
            return error_set(error, ERROR_FAILED, "%s ended before it was ready", guest);
    }
    return true;
}

bool shim_meet_guest(struct shim *shim, int channel_fd, struct error *error)
{
    shim->channel = channel_new(channel_fd, FRAME_DATA_MAX, on_frame, shim, error);
    if (!shim->channel)
        return false;
    send_setup(shim);
    bridge_announce(shim);
    return await_ready(shim, error) || shim_quote_console(shim, error);
}

uint32_t shim_new_stream_ids(struct shim *shim, uint32_t count)
{
    shim->last_stream_id += count;
    return shim->last_stream_id - count + 1;
}

void shim_set_guest_clock(struct shim *shim)
{
    int64_t now_ms = clock_wall_ms();

    if (shim->boot.qemu && !freezer_is_held(&shim->freezer) && channel_has_room(shim->channel))
        channel_send(shim->channel, FRAME_CLOCK, 0, &now_ms, sizeof now_ms);
}

int shim_connect_guest(struct shim *shim, int port, struct error *error)
{
    int ours, theirs;

    if (!shim->ready || channel_room_for_connections(shim->channel) == 0) {
        error_set(error, ERROR_LIMIT, "the sandbox can take no more connections");
        return -1;
    }
    if (!socket_pair(SOCK_STREAM | SOCK_NONBLOCK, &ours, &theirs, error))
        return -1;

    uint32_t id = shim_new_stream_ids(shim, 1);
    channel_send_number(shim->channel, FRAME_CONNECT, id, port);
    channel_open(shim->channel, id, ours, STREAM_SENDS | STREAM_RECEIVES);
    return theirs;
}
