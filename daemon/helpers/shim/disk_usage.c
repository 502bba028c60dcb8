#include "daemon/helpers/shim/disk_usage.h"

#include "common/path.h"
#include "daemon/helpers/shim/fs/tree.h"
#include "daemon/helpers/shim/loop/task.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/shim_status.h"

enum {
    DELAY_MS = 1000,
    INTERVAL_MS = 10000,
};

void disk_usage_init(struct disk_usage *usage, uv_loop_t *loop, const char *dir, int status_fd)
{
    usage->path = path_join(dir, SHIM_LAYERS);
    usage->status_fd = status_fd;
    uv_timer_init(loop, &usage->timer);
    usage->timer.data = usage;
}

void disk_usage_measure_now(const struct disk_usage *usage)
{
    status_set(usage->status_fd, STATUS_DISK_BYTES, tree_measure(usage->path));
}

static void measure(void *usage)
{
    disk_usage_measure_now(usage);
}

static void on_measured(void *context)
{
    struct disk_usage *usage = context;

    usage->busy = false;
}

static void on_timer(uv_timer_t *timer)
{
    struct disk_usage *usage = timer->data;

    usage->not_before_ms = uv_now(timer->loop) + INTERVAL_MS;
    if (usage->busy)
        disk_usage_request(usage);
    else
        task_start(timer->loop, measure, on_measured, usage);
    usage->busy = true;
}

void disk_usage_request(struct disk_usage *usage)
{
    uint64_t now_ms = uv_now(usage->timer.loop);
    uint64_t wait_ms = usage->not_before_ms > now_ms ? usage->not_before_ms - now_ms : 0;

    if (!uv_is_active((uv_handle_t *)&usage->timer))
        uv_timer_start(&usage->timer, on_timer, wait_ms > DELAY_MS ? wait_ms : DELAY_MS, 0);
}
