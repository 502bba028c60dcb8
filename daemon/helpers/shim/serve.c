/* The shim's event loop. Every terminal of the sandbox passes through it, so nothing on it waits:
 * see loop/task.h. */
#include "daemon/helpers/shim/control.h"
#include "daemon/helpers/shim/loop/listener.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/helpers/shim/shim.h"

#include <signal.h>

enum {
    STOP_GRACE_MS = 1500,        /* a little more than the guest gives its own processes */
    DOCKER_STOP_GRACE_MS = 4500, /* it also has the engine's disk to flush */
    CLOCK_INTERVAL_MS = 5000,
};

static void on_attach(void *shim, int fd)
{
    clients_add(shim, fd);
}

static void on_control(void *shim, int fd)
{
    control_add(shim, fd);
}

static void on_mirror_pass(void *shim)
{
    clients_resume(shim);
}

static void on_channel(void *context, int events)
{
    struct shim *shim = context;

    (void)events;
    if (channel_dispatch(shim->channel, &shim->end))
        return;
    if (shim->end.code == ERROR_UNAVAILABLE)
        error_set(&shim->end, ERROR_FAILED, "the guest ended by itself");
    watch_free(&shim->channel_watch);
    uv_stop(shim->loop);
}

static void on_console(void *context, int events)
{
    struct shim *shim = context;

    (void)events;
    if (!shim_read_console(shim))
        watch_free(&shim->console_watch);
}

static void on_clock_alarm(void *context)
{
    struct shim *shim = context;

    shim_set_guest_clock(shim);
    alarm_set(shim->clock_alarm, CLOCK_INTERVAL_MS);
}

static void on_stop_alarm(void *loop)
{
    uv_stop(loop);
}

static void on_stop_signal(uv_signal_t *signal, int number)
{
    struct shim *shim = signal->data;
    uint64_t grace_ms = shim->boot.plan.docker ? DOCKER_STOP_GRACE_MS : STOP_GRACE_MS;

    (void)number;
    if (shim->stopping)
        return;
    shim->stopping = true;
    status_release(shim->status_fd, STATUS_SERVING);
    channel_send(shim->channel, FRAME_SHUT_DOWN, 0, NULL, 0);
    freezer_turn_off(&shim->freezer);
    clients_resume(shim);
    shim->stop_alarm = alarm_new(shim->loop, grace_ms, on_stop_alarm, shim->loop);
}

void shim_serve(struct shim *shim)
{
    uv_loop_t *loop = shim->loop;

    uv_update_time(loop);
    shim->attach_listener = listener_new(loop, shim->attach_fd, on_attach, shim);
    shim->control_listener = listener_new(loop, shim->control_fd, on_control, shim);
    shim->channel_watch =
        watch_new(loop, channel_poll_fd(shim->channel), UV_READABLE, on_channel, shim);
    shim->console_watch =
        watch_new(loop, shim->supervisor.console_fd, UV_READABLE, on_console, shim);
    mirror_observe(shim->volumes.mirror, on_mirror_pass, shim);
    uv_signal_init(loop, &shim->stop_signal);
    shim->stop_signal.data = shim;
    uv_signal_start(&shim->stop_signal, on_stop_signal, SIGTERM);
    if (shim->boot.qemu)
        shim->clock_alarm = alarm_new(loop, 0, on_clock_alarm, shim);
    disk_usage_request(&shim->disk_usage);

    uv_run(loop, UV_RUN_DEFAULT);
}
