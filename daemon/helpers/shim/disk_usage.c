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

void disk_usage_init(struct disk_usage *disk_usage, uv_loop_t *loop, const char *dir, int status_fd)
{
    disk_usage->path = path_join(dir, SHIM_LAYERS);
    disk_usage->status_fd = status_fd;
    uv_timer_init(loop, &disk_usage->timer);
    disk_usage->timer.data = disk_usage;
}

void disk_usage_measure_now(const struct disk_usage *disk_usage)
{
    status_set(disk_usage->status_fd, STATUS_DISK_BYTES, tree_measure(disk_usage->path));
}

static void measure(void *disk_usage)
{
    disk_usage_measure_now(disk_usage);
}

static void on_measured(void *context)
{
    struct disk_usage *disk_usage = context;

    disk_usage->busy = false;
}

static void on_timer(uv_timer_t *timer)
{
    struct disk_usage *disk_usage = timer->data;

    disk_usage->not_before_ms = uv_now(timer->loop) + INTERVAL_MS;
    if (disk_usage->busy)
        disk_usage_request(disk_usage);
    else
        task_start(timer->loop, measure, on_measured, disk_usage);
    disk_usage->busy = true;
}

void disk_usage_request(struct disk_usage *disk_usage)
{
    uint64_t now_ms = uv_now(disk_usage->timer.loop);
    uint64_t wait_ms = disk_usage->not_before_ms > now_ms ? disk_usage->not_before_ms - now_ms : 0;

    if (!uv_is_active((uv_handle_t *)&disk_usage->timer))
        uv_timer_start(&disk_usage->timer, on_timer, wait_ms > DELAY_MS ? wait_ms : DELAY_MS, 0);
}
