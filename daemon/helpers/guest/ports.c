#include "daemon/helpers/guest/ports.h"

#include "common/clock.h"
#include "common/fd.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

/* Loopback refuses at once. Only a server whose backlog is full takes longer, and its connection
 * can complete in its own time. Commands wait while init does, so it does that seldom. */
enum {
    REFUSAL_WAIT_MS = 10,
    WAIT_INTERVAL_MS = 1000,
};

static bool is_refused(struct ports *ports, int fd)
{
    struct pollfd outcome = {.fd = fd, .events = POLLOUT};
    bool waits = clock_now_ms() >= ports->next_wait_ms;

    if (poll(&outcome, 1, waits ? REFUSAL_WAIT_MS : 0) == 0 && waits)
        ports->next_wait_ms = clock_now_ms() + WAIT_INTERVAL_MS;
    return outcome.revents & POLLERR;
}

static int dial(struct ports *ports, const struct sockaddr *address, socklen_t length)
{
    AUTO_CLOSE int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0 || (connect(fd, address, length) < 0 && errno != EINPROGRESS) ||
        is_refused(ports, fd))
        return -1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd_steal(&fd);
}

static int dial_loopback(struct ports *ports, uint16_t port)
{
    struct sockaddr_in four = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 six = {AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = dial(ports, (struct sockaddr *)&four, sizeof four);

    return fd >= 0 ? fd : dial(ports, (struct sockaddr *)&six, sizeof six);
}

bool ports_connect(struct ports *ports, struct channel *channel, const struct frame *frame)
{
    uint32_t port;

    if (!frame_get(frame, &port, sizeof port))
        return false;

    int fd = channel_room_for_connections(channel) > 0 ? dial_loopback(ports, port) : -1;
    if (fd < 0)
        channel_close(channel, frame->id);
    else
        channel_open(channel, frame->id, fd, STREAM_SENDS | STREAM_RECEIVES);
    return true;
}
