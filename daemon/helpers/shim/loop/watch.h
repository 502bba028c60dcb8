/* libuv's polls and timers, in a form that can be freed at any time, also from their own callbacks.
 * The functions that free accept NULL, and leave the variable NULL. */
#pragma once

#include <uv.h>

/* An error or a hang-up is reported as both UV_READABLE and UV_WRITABLE. */
typedef void watch_callback(void *context, int events);

/* The descriptor becomes non-blocking. It stays the caller's, and must outlast the watch. */
struct watch *watch_new(uv_loop_t *loop, int fd, int events, watch_callback *callback,
                        void *context);
void watch_set(struct watch *watch, int events);
void watch_free(struct watch **watch);

typedef void alarm_callback(void *context);

/* It rings once for each time that it is set. */
struct alarm *alarm_new(uv_loop_t *loop, uint64_t delay_ms, alarm_callback *callback,
                        void *context);
void alarm_set(struct alarm *alarm, uint64_t delay_ms);
void alarm_free(struct alarm **alarm);
