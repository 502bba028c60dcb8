#include "daemon/helpers/shim/loop/watch.h"

#include "common/memory.h"

#include <stdlib.h>

struct watch {
    uv_poll_t poll;
    int events;
    watch_callback *callback;
    void *context;
};

struct alarm {
    uv_timer_t timer;
    alarm_callback *callback;
    void *context;
};

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct watch *watch = (struct watch *)poll;

    /* libuv stops a poll at an error. It goes on here until its owner has read that error. */
    if (status < 0) {
        uv_poll_start(poll, watch->events, on_poll);
        events = UV_READABLE | UV_WRITABLE;
    }
    watch->callback(watch->context, events);
}

struct watch *watch_new(uv_loop_t *loop, int fd, int events, watch_callback *callback,
                        void *context)
{
    struct watch *watch = memory_new(sizeof *watch);

    /* For a socket or a pipe, this fails only when the kernel is out of memory. */
    if (uv_poll_init(loop, &watch->poll, fd) < 0)
        abort();
    watch->callback = callback;
    watch->context = context;
    watch_set(watch, events);
    return watch;
}

void watch_set(struct watch *watch, int events)
{
    if (events != watch->events)
        uv_poll_start(&watch->poll, events, on_poll);
    watch->events = events;
}

void watch_free(struct watch **watch)
{
    if (*watch)
        uv_close((uv_handle_t *)STEAL(*watch), free_handle);
}

static void on_timer(uv_timer_t *timer)
{
    struct alarm *alarm = (struct alarm *)timer;
    alarm->callback(alarm->context);
}

struct alarm *alarm_new(uv_loop_t *loop, uint64_t delay_ms, alarm_callback *callback, void *context)
{
    struct alarm *alarm = memory_new(sizeof *alarm);

    uv_timer_init(loop, &alarm->timer);
    alarm->callback = callback;
    alarm->context = context;
    alarm_set(alarm, delay_ms);
    return alarm;
}

void alarm_set(struct alarm *alarm, uint64_t delay_ms)
{
    uv_timer_start(&alarm->timer, on_timer, delay_ms, 0);
}

void alarm_free(struct alarm **alarm)
{
    if (*alarm)
        uv_close((uv_handle_t *)STEAL(*alarm), free_handle);
}
