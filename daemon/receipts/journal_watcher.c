#include "daemon/receipts/journal_watcher.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"
#include "daemon/lib/journal.h"

#include <stdlib.h>
#include <uv.h>

enum {
    GATHER_MS = 40,     /* a burst of events costs one poll, and none competes with its cause */
    UNWATCHED_MS = 500, /* between polls, when the system has no watch to spare */
};

struct journal_watcher {
    struct journal_importer *importer;
    uv_loop_t loop;
    uv_fs_event_t watch;
    uv_timer_t timer;
    uv_async_t stop;
    uv_thread_t thread;
    bool changed;
};

static void on_change(uv_fs_event_t *watch, const char *name, int events, int status)
{
    (void)events;
    struct journal_watcher *watcher = watch->loop->data;
    watcher->changed |= status < 0 || !name || text_ends_with(name, JOURNAL_SUFFIX);
}

static void on_timer(uv_timer_t *timer)
{
    struct journal_watcher *watcher = timer->loop->data;
    watcher->changed = true;
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void on_stop(uv_async_t *stop)
{
    uv_walk(stop->loop, close_handle, NULL);
}

static void follow(void *context)
{
    struct journal_watcher *watcher = context;
    journal_importer_poll(watcher->importer);
    while (uv_run(&watcher->loop, UV_RUN_ONCE) != 0) {
        if (!watcher->changed)
            continue;
        clock_sleep_ms(GATHER_MS);
        bool running = uv_run(&watcher->loop, UV_RUN_NOWAIT) != 0;
        watcher->changed = false;
        if (running)
            journal_importer_poll(watcher->importer);
    }
}

static int start(struct journal_watcher *watcher, const char *journal_dir)
{
    uv_fs_event_init(&watcher->loop, &watcher->watch);
    uv_timer_init(&watcher->loop, &watcher->timer);
    if (uv_fs_event_start(&watcher->watch, on_change, journal_dir, 0) < 0)
        uv_timer_start(&watcher->timer, on_timer, UNWATCHED_MS, UNWATCHED_MS);

    int status = uv_async_init(&watcher->loop, &watcher->stop, on_stop);
    if (status == 0)
        status = uv_thread_create(&watcher->thread, follow, watcher);
    if (status < 0) {
        uv_walk(&watcher->loop, close_handle, NULL);
        uv_run(&watcher->loop, UV_RUN_DEFAULT);
        uv_loop_close(&watcher->loop);
    }
    return status;
}

struct journal_watcher *journal_watcher_new(const char *journal_dir,
                                            struct journal_importer *importer, struct error *error)
{
    if (!file_make_dirs(journal_dir, 0700, error))
        return NULL;

    AUTO_FREE struct journal_watcher *watcher = memory_new(sizeof *watcher);
    watcher->importer = importer;
    int status = uv_loop_init(&watcher->loop);
    watcher->loop.data = watcher;
    if (status == 0)
        status = start(watcher, journal_dir);
    if (status == 0)
        return STEAL(watcher);
    error_set(error, ERROR_FAILED, "cannot follow %s: %s", journal_dir, uv_strerror(status));
    return NULL;
}

void journal_watcher_free(struct journal_watcher *watcher)
{
    if (!watcher)
        return;
    uv_async_send(&watcher->stop);
    uv_thread_join(&watcher->thread);
    uv_loop_close(&watcher->loop);
    free(watcher);
}
