#include "daemon/helpers/shim/loop/listener.h"

#include "common/fd.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/lib/net_rule.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>

enum {
    ACCEPT_BATCH = 64,
    PAUSE_MS = 100,
};

struct listener {
    uv_loop_t *loop;
    int fd;
    struct watch *watch;
    struct alarm *pause;
    listener_callback *callback;
    void *context;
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

int listener_bind(const struct address *address, uint16_t port, int type, struct error *error)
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

static void resume(void *context)
{
    struct listener *listener = context;
    alarm_free(&listener->pause);
    watch_set(listener->watch, UV_READABLE);
}

static void on_readable(void *context, int events)
{
    struct listener *listener = context;
    (void)events;

    for (int i = 0; i < ACCEPT_BATCH; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            listener->callback(listener->context, fd);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != ECONNABORTED) {
            /* Out of descriptors or memory. The socket stays readable, and the loop would spin. */
            watch_set(listener->watch, 0);
            listener->pause = alarm_new(listener->loop, PAUSE_MS, resume, listener);
            return;
        }
    }
}

struct listener *listener_new(uv_loop_t *loop, int fd, listener_callback *callback, void *context)
{
    struct listener *listener = memory_new(sizeof *listener);
    *listener = (struct listener){.loop = loop, .fd = fd, .callback = callback, .context = context};
    listener->watch = watch_new(loop, fd, UV_READABLE, on_readable, listener);
    return listener;
}

void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    watch_free(&listener->watch);
    alarm_free(&listener->pause);
    fd_close(&listener->fd);
    free(listener);
}
