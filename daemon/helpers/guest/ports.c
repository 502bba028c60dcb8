#include "daemon/helpers/guest/ports.h"

#include "common/fd.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

/* Loopback refuses at once. Only a server whose backlog is full takes longer, and its connection
 * can complete in its own time. */
enum {
    REFUSAL_WAIT_MS = 10
};

static int dial(const struct sockaddr *address, socklen_t length)
{
    AUTO_CLOSE int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct pollfd outcome = {.fd = fd, .events = POLLOUT};

    if (fd < 0 || (connect(fd, address, length) < 0 && errno != EINPROGRESS) ||
        poll(&outcome, 1, REFUSAL_WAIT_MS) < 0 || (outcome.revents & POLLERR))
        return -1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd_steal(&fd);
}

bool ports_connect(struct channel *channel, const struct frame *frame)
{
    uint32_t port;

    if (!frame_get(frame, &port, sizeof port))
        return false;

    struct sockaddr_in four = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 six = {AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = dial((struct sockaddr *)&four, sizeof four);
    if (fd < 0)
        fd = dial((struct sockaddr *)&six, sizeof six);
    if (fd < 0)
        channel_close(channel, frame->id);
    else
        channel_open(channel, frame->id, fd, STREAM_SENDS | STREAM_RECEIVES);
    return true;
}
