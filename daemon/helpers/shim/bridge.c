#include "daemon/helpers/shim/bridge.h"

#include "common/child.h"
#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/socket.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/helpers/shim/shim.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/contract/guest.h"
#include "daemon/lib/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

/* brig-guest itself is mounted from the host, and has no owner in the guest. */
#define COMMAND_NAME "brig-mcp"
#define COMMAND_TEXT "#!/bin/sh\nexec " GUEST_PROGRAM " " BRIDGE_GUEST_MCP " \"$@\"\n"

struct bridge_link {
    int fd;
    struct watch *watch;
    struct json *config; /* as it was last written */
};

static void on_event(void *context, int events)
{
    struct shim *shim = context;
    AUTO_ERROR struct error ignored = {0};
    char packet[JOURNAL_EVENT_MAX];
    ssize_t length = recv(shim->bridge->fd, packet, sizeof packet, 0);

    (void)events;
    if (length > 0)
        journal_append(shim->journal, json_parse(packet, length, &ignored));
    else if (length == 0 || errno != EAGAIN)
        watch_free(&shim->bridge->watch);
}

static bool spawn(const struct boot *boot, int link_fd, struct error *error)
{
    AUTO_FREE char *program = path_find_helper("brig-bridge", error);
    AUTO_FREE char *path = path_join(boot->dir, BRIDGE_SOCKET);
    AUTO_CLOSE int control_fd = program ? socket_listen(path, error) : -1;
    AUTO_STRLIST struct strlist argv = {0};
    const int fds[] = {link_fd, control_fd};
    const struct child_spec spec = {&argv, .extra_fds = fds, .extra_fd_count = ARRAY_COUNT(fds)};

    if (control_fd < 0)
        return false;
    STRLIST_ADD(&argv, program, boot->plan.sandbox, boot->dir, boot->state_dir);
    return child_start(&spec, (const int[]){-1, -1, STDERR_FILENO}, error) > 0;
}

bool bridge_start(struct shim *shim, struct error *error)
{
    AUTO_CLOSE int theirs = -1;
    int ours;

    if (!plan_has_bridge(&shim->boot.plan))
        return true;
    if (!socket_pair(SOCK_SEQPACKET, &ours, &theirs, error))
        return false;
    shim->bridge = memory_new(sizeof *shim->bridge);
    shim->bridge->fd = ours;
    shim->bridge->watch = watch_new(shim->loop, ours, UV_READABLE, on_event, shim);
    return spawn(&shim->boot, theirs, error);
}

void bridge_announce(struct shim *shim)
{
    if (shim->bridge)
        channel_send(shim->channel, FRAME_BRIDGE, 0, NULL, 0);
}

/* Returns the shim's end of a connection that the bridge has been given, or -1. */
static int connect_bridge(const struct bridge_link *link)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_CLOSE int ours = -1;
    AUTO_CLOSE int theirs = -1;

    if (!socket_pair(SOCK_STREAM | SOCK_NONBLOCK, &ours, &theirs, &ignored))
        return -1;
    return socket_send_fds(link->fd, &theirs, 1, &ignored) ? fd_steal(&ours) : -1;
}

bool bridge_on_frame(struct shim *shim, const struct frame *frame)
{
    uint32_t token;

    if (!shim->bridge || !frame_get(frame, &token, sizeof token))
        return false;
    if (!channel_has_room(shim->channel))
        return true; /* the guest asks and does not read */

    int fd = channel_room_for_connections(shim->channel) > 0 ? connect_bridge(shim->bridge) : -1;
    uint32_t id = fd < 0 ? 0 : shim_new_stream_ids(shim, 1);
    channel_send_number(shim->channel, FRAME_BRIDGE, id, token);
    if (fd >= 0)
        channel_open(shim->channel, id, fd, STREAM_SENDS | STREAM_RECEIVES);
    return true;
}

static bool put_as_root(const struct shim *shim, const char *name, const char *text, mode_t mode,
                        struct error *error)
{
    AUTO_BUFFER struct buffer contents = {0};
    int dir_fd = shim->root.own_fd;
    unsigned root_id = shim->boot.root_id;

    buffer_add_text(&contents, text);
    if (!confined_replace(dir_fd, name, &contents, mode, error))
        return false;
    return (fchownat(dir_fd, name, root_id, root_id, AT_SYMLINK_NOFOLLOW) == 0 &&
            fchownat(dir_fd, ".", root_id, root_id, 0) == 0) ||
           error_errno(error, "cannot give %s to root", name);
}

/* An agent may take such a file only if it, the command in it and their directory are root's. */
bool bridge_put_config(struct shim *shim, const struct json *request, struct error *error)
{
    const struct json *config = json_get(request, "contents");

    if (!shim->bridge || !json_string(config))
        return error_set(error, ERROR_USAGE, "the sandbox has no bridge to configure");
    if (json_equal(config, shim->bridge->config))
        return true;
    if (!put_as_root(shim, COMMAND_NAME, COMMAND_TEXT, 0755, error) ||
        !put_as_root(shim, BRIDGE_CONFIG_NAME, config->text, 0644, error))
        return false;
    json_free(shim->bridge->config);
    shim->bridge->config = json_copy(config);
    return true;
}
