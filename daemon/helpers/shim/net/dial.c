#include "daemon/helpers/shim/net/dial.h"

#include "common/fd.h"
#include "daemon/helpers/shim/loop/watch.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>

enum {
    STAGGER_MS = 250,
    TIMEOUT_MS = 30 * 1000,
    KEEPALIVE_SECONDS = 120,
};

struct attempt {
    struct dial *dial;
    struct address address;
    int fd;
    struct watch *watch;
};

struct dial {
    uv_loop_t *loop;
    struct quota *quota;
    size_t quota_taken;
    uint16_t port;
    dial_callback *callback;
    void *context;
    struct alarm *alarm;
    int failure;
    size_t count, started, running;
    struct attempt attempts[];
};

static void drop(struct attempt *attempt)
{
    watch_free(&attempt->watch);
    fd_close(&attempt->fd);
}

/* `winner` is NULL when there is none. */
static void finish(struct dial *dial, struct attempt *winner)
{
    int fd = -1;

    if (winner) {
        watch_free(&winner->watch);
        fd = fd_steal(&winner->fd);
    }
    for (size_t i = 0; i < dial->count; i++)
        drop(&dial->attempts[i]);
    for (; dial->quota_taken > 0; dial->quota_taken--)
        quota_release(dial->quota);
    alarm_free(&dial->alarm);
    dial->callback(dial->context, fd, winner ? &winner->address : NULL, dial->failure);
    free(dial);
}

static void start_next(struct dial *dial);

static void on_ready(void *context, int events)
{
    struct attempt *attempt = context;
    struct dial *dial = attempt->dial;
    socklen_t size = sizeof dial->failure;
    (void)events;

    if (getsockopt(attempt->fd, SOL_SOCKET, SO_ERROR, &dial->failure, &size) < 0)
        dial->failure = errno;
    if (dial->failure == 0) {
        finish(dial, attempt);
        return;
    }
    drop(attempt);
    dial->running--;
    start_next(dial);
}

/* The guest's own keep-alive probes end at the shim, so the shim sends its own. */
static void set_options(int fd)
{
    const int on = 1;
    const int idle_seconds = KEEPALIVE_SECONDS;

    setsockopt(fd, SOL_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(fd, SOL_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
}

static bool start_attempt(struct attempt *attempt)
{
    struct dial *dial = attempt->dial;
    union socket_address remote;
    socklen_t size = address_to_socket(&attempt->address, dial->port, &remote);

    attempt->fd = socket(remote.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (attempt->fd < 0 || (connect(attempt->fd, &remote.any, size) < 0 && errno != EINPROGRESS)) {
        dial->failure = errno;
        drop(attempt);
        return false;
    }
    set_options(attempt->fd);
    attempt->watch = watch_new(dial->loop, attempt->fd, UV_WRITABLE, on_ready, attempt);
    dial->running++;
    return true;
}

static void start_next(struct dial *dial)
{
    while (dial->started < dial->count && !start_attempt(&dial->attempts[dial->started++])) {
    }
    if (dial->running == 0)
        finish(dial, NULL);
    else
        alarm_set(dial->alarm, dial->started < dial->count ? STAGGER_MS : TIMEOUT_MS);
}

static void on_alarm(void *context)
{
    struct dial *dial = context;

    if (dial->started == dial->count) {
        dial->failure = ETIMEDOUT;
        finish(dial, NULL);
    } else if (quota_take(dial->quota)) {
        dial->quota_taken++;
        start_next(dial);
    } else {
        dial->count = dial->started; /* at the limit, the attempts under way must do */
        alarm_set(dial->alarm, TIMEOUT_MS);
    }
}

void dial_start(uv_loop_t *loop, struct quota *quota, const struct resolution *resolution,
                uint16_t port, dial_callback *callback, void *context)
{
    size_t count = resolution->address_count;
    struct dial *dial = memory_new(sizeof *dial + count * sizeof dial->attempts[0]);

    *dial = (struct dial){loop,          quota, 0, port, callback, context, .failure = EHOSTUNREACH,
                          .count = count};
    for (size_t i = 0; i < count; i++)
        dial->attempts[i] = (struct attempt){dial, resolution->addresses[i], .fd = -1};
    dial->alarm = alarm_new(loop, TIMEOUT_MS, on_alarm, dial);
    start_next(dial);
}
