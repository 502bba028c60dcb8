#include "daemon/lib/net_socket.h"

#include "common/fd.h"
#include "daemon/lib/net_rule.h"

#include <errno.h>
#include <netinet/tcp.h>

enum {
    FIRST_UNPRIVILEGED_PORT = 1024
};

/* Accepted connections inherit TCP_NODELAY: a relay must add no delay of its own. */
static bool set_options(int fd, int domain, int type)
{
    const int on = 1;
    if (domain == AF_INET6 && setsockopt(fd, SOL_IPV6, IPV6_V6ONLY, &on, sizeof on) < 0)
        return false;
    return type != SOCK_STREAM || (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                                   setsockopt(fd, SOL_TCP, TCP_NODELAY, &on, sizeof on) == 0);
}

int net_socket_bind(const struct address *address, uint16_t port, int type, struct error *error)
{
    union socket_address local;
    socklen_t size = address_to_socket(address, port, &local);
    AUTO_CLOSE int fd = socket(local.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 && set_options(fd, local.any.sa_family, type) && bind(fd, &local.any, size) == 0 &&
        (type != SOCK_STREAM || listen(fd, SOMAXCONN) == 0))
        return fd_steal(&fd);

    int cause = errno;
    struct host host = host_from_address(address);
    AUTO_FREE char *place = host_format(&host, port);
    errno = cause;
    error_errno(error, "cannot listen on %s", place);
    return -1;
}

int net_socket_publish(const struct publication *publication, struct error *error)
{
    if (publication->host_port >= FIRST_UNPRIVILEGED_PORT)
        return net_socket_bind(&publication->address, publication->host_port, SOCK_STREAM, error);
    error_set(error, ERROR_REFUSED, "host port %u is a privileged one", publication->host_port);
    return -1;
}
