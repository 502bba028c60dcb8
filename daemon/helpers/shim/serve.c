/* The shim's event loop. */
#include "daemon/helpers/shim/control.h"
#include "daemon/helpers/shim/shim.h"

#include <sys/socket.h>

enum {
    STOP_GRACE_MS = 1500,        /* a little more than the guest gives its own processes */
    DOCKER_STOP_GRACE_MS = 4500, /* it also has the engine's disk to flush */
    CLOCK_INTERVAL_MS = 5000,
};

static void on_connection(uv_poll_t *watch, int status, int events)
{
    struct shim *shim = watch->data;
    bool is_attach = watch == &shim->attach.watch;
    int fd = accept4(is_attach ? shim->attach.fd : shim->control.fd, NULL, NULL, SOCK_CLOEXEC);

    (void)status, (void)events;
    if (fd >= 0 && is_attach)
        clients_add(shim, fd);
    else if (fd >= 0)
        control_serve(shim, fd);
}

static void on_channel(uv_poll_t *watch, int status, int events)
{
    struct shim *shim = watch->data;

    (void)status, (void)events;
    if (channel_dispatch(shim->channel, &shim->end))
        return;
    if (shim->end.code == ERROR_UNAVAILABLE)
        error_set(&shim->end, ERROR_FAILED, "the guest ended by itself");
    uv_poll_stop(watch);
    uv_stop(watch->loop);
}

static void on_console(uv_poll_t *watch, int status, int events)
{
    (void)events;
    if (status < 0 || !shim_read_console(watch->data))
        uv_poll_stop(watch);
}

static void on_clock_timer(uv_timer_t *timer)
{
    shim_set_guest_clock(timer->data);
}

static void on_stop_timer(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

static void on_stop_signal(uv_signal_t *signal, int number)
{
    AUTO_ERROR struct error ignored = {0};
    struct shim *shim = signal->data;

    (void)number;
    if (shim->stopping)
        return;
    shim->stopping = true;
    status_release(shim->status_fd, STATUS_SERVING);
    uv_poll_stop(&shim->attach.watch);
    channel_send(shim->channel, FRAME_SHUT_DOWN, 0, NULL, 0);
    cgroups_freeze(&shim->cgroups, false, &ignored);
    supervisor_signal_all(&shim->supervisor, SIGCONT, &ignored);
    uv_timer_start(&shim->stop_timer, on_stop_timer,
                   shim->boot.docker ? DOCKER_STOP_GRACE_MS : STOP_GRACE_MS, 0);
}

static void watch(struct shim *shim, uv_poll_t *handle, int fd, uv_poll_cb on_readable)
{
    uv_poll_init(shim->loop, handle, fd);
    handle->data = shim;
    uv_poll_start(handle, UV_READABLE, on_readable);
}

void shim_serve(struct shim *shim)
{
    uv_loop_t *loop = shim->loop;

    uv_update_time(loop);
    watch(shim, &shim->attach.watch, shim->attach.fd, on_connection);
    watch(shim, &shim->control.watch, shim->control.fd, on_connection);
    watch(shim, &shim->channel_watch, channel_poll_fd(shim->channel), on_channel);
    watch(shim, &shim->console_watch, shim->supervisor.console_fd, on_console);
    uv_timer_init(loop, &shim->stop_timer);
    uv_timer_init(loop, &shim->clock_timer);
    uv_signal_init(loop, &shim->stop_signal);
    shim->clock_timer.data = shim->stop_signal.data = shim;
    uv_signal_start(&shim->stop_signal, on_stop_signal, SIGTERM);
    if (shim->boot.qemu)
        uv_timer_start(&shim->clock_timer, on_clock_timer, 0, CLOCK_INTERVAL_MS);
    disk_usage_request(&shim->disk_usage);

    uv_run(loop, UV_RUN_DEFAULT);
}
