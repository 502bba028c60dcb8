#include "daemon/helpers/guest/bridge.h"

#include "common/fd.h"
#include "common/socket.h"
#include "common/text.h"
#include "daemon/lib/contract/bridge.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_SIZE (64 * KIB)

/* Every user of the guest may ask, since the host judges each request. */
enum {
    SOCKET_MODE = 0666
};

static bool start_listening(int *listener_fd)
{
    AUTO_ERROR struct error ignored = {0};

    *listener_fd = socket_listen(BRIDGE_GUEST_SOCKET, &ignored);
    return *listener_fd >= 0 && fd_set_nonblocking(*listener_fd, true, &ignored) &&
           chmod(BRIDGE_GUEST_SOCKET, SOCKET_MODE) == 0;
}

/* A connection's token is its descriptor. */
bool bridge_join(int *listener_fd, struct channel *channel, const struct frame *frame)
{
    int32_t fd;

    if (!frame_get(frame, &fd, sizeof fd))
        return start_listening(listener_fd);
    if (frame->id == 0)
        close(fd);
    else
        channel_open(channel, frame->id, fd, STREAM_SENDS | STREAM_RECEIVES);
    return true;
}

void bridge_accept(int listener_fd, struct channel *channel)
{
    AUTO_CLOSE int fd = accept4(listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd >= 0 && channel_room_for_connections(channel) > 0)
        channel_send_number(channel, FRAME_BRIDGE, 0, fd_steal(&fd));
}

static void copy(int from_fd, int to_fd)
{
    AUTO_ERROR struct error ended = {0};
    char chunk[CHUNK_SIZE];
    ssize_t length;

    while ((length = read(from_fd, chunk, sizeof chunk)) > 0 &&
           fd_write_all(to_fd, chunk, length, &ended))
        continue;
}

bool bridge_relay_mcp(const char *name, struct error *error)
{
    AUTO_CLOSE int fd = socket_connect(BRIDGE_GUEST_SOCKET, error);
    AUTO_FREE char *line = text_printf("%s\n", name);

    if (fd < 0)
        return error_set(error, ERROR_UNAVAILABLE,
                         "this sandbox is offered no MCP server; start it with --mcp %s", name);
    if (!fd_write_all(fd, line, strlen(line), error))
        return false;

    pid_t sender = fork();
    if (sender < 0)
        return error_errno(error, "cannot fork");
    if (sender == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        copy(STDIN_FILENO, fd);
        shutdown(fd, SHUT_WR);
        _exit(0);
    }
    copy(fd, STDOUT_FILENO);
    return true;
}
