#include "daemon/helpers/shim/loop/listener.h"

#include "common/fd.h"
#include "daemon/helpers/shim/loop/watch.h"

#include <errno.h>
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
