#include "daemon/helpers/shim/loop/task.h"

#include "common/memory.h"
#include "daemon/helpers/shim/loop/watch.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    RETRY_MS = 100
};

struct task {
    uv_async_t ended;
    pthread_t thread;
    struct alarm *retry;
    task_step *work, *done;
    void *context;
};

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void on_ended(uv_async_t *ended)
{
    struct task *task = (struct task *)ended;

    pthread_join(task->thread, NULL);
    uv_close((uv_handle_t *)ended, free_handle);
    task->done(task->context);
}

static void *run(void *context)
{
    struct task *task = context;

    task->work(task->context);
    uv_async_send(&task->ended);
    return NULL;
}

static void start_thread(void *context)
{
    struct task *task = context;

    alarm_free(&task->retry);
    if (pthread_create(&task->thread, NULL, run, task) != 0)
        task->retry = alarm_new(task->ended.loop, RETRY_MS, start_thread, task);
}

void task_start(uv_loop_t *loop, task_step *work, task_step *done, void *context)
{
    struct task *task = memory_new(sizeof *task);

    *task = (struct task){.work = work, .done = done, .context = context};
    uv_async_init(loop, &task->ended, on_ended);
    start_thread(task);
}
