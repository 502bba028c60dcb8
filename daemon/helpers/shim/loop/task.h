/* Work that would hold up the loop, and with it every terminal of the sandbox.
 *
 * What waits for a descriptor or for the time uses watch.h. Anything else that can take long is a
 * task, on a thread that ends with it. libuv's pool would keep its threads in an idle sandbox, let
 * one slow task hold up others, and make exit wait for it. */
#pragma once

#include <uv.h>

typedef void task_step(void *context);

/* Calls `work` off the loop, and then `done` on it, never before this has returned. While the user
 * can have no more threads, the task waits for one. */
void task_start(uv_loop_t *loop, task_step *work, task_step *done, void *context);
