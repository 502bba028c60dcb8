#include "daemon/helpers/guest/init.h"

#include "common/clock.h"
#include "common/fd.h"
#include "daemon/helpers/guest/bridge.h"
#include "daemon/helpers/guest/commands.h"
#include "daemon/helpers/guest/inodes.h"
#include "daemon/helpers/guest/job.h"
#include "daemon/helpers/guest/links.h"
#include "daemon/helpers/guest/ports.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SHUTDOWN_GRACE_MS = 1000,
    CLOCK_TOLERANCE_MS = 1000,
};

struct init {
    bool in_machine;
    struct channel *channel;
    struct commands commands;
    struct links links;
    struct ports ports;
    int signal_fd;
    int bridge_fd;
    pid_t trimmer; /* in a VM */
    int64_t shutdown_deadline_ms;
};

static bool start_trimmer(struct init *init)
{
    init->trimmer = inodes_start_trimming(init->commands.defaults.setup.inodes_allowed);
    return init->trimmer > 0;
}

static bool on_setup(struct init *init, const struct frame *frame)
{
    struct frame_setup *setup = &init->commands.defaults.setup;
    struct strlist *env = &init->commands.defaults.env;

    if (!frame_get_strings(frame, setup, sizeof *setup, env))
        return false;

    if (init->in_machine &&
        (sethostname(env->items[0], strlen(env->items[0])) < 0 || !start_trimmer(init)))
        return false;
    strlist_remove(env, 0);
    channel_send(init->channel, FRAME_READY, 0, NULL, 0);
    return true;
}

/* A VM's clock stands still while the host is suspended. */
static bool on_clock(const struct frame *frame)
{
    int64_t now_ms;

    if (!frame_get(frame, &now_ms, sizeof now_ms))
        return false;
    if (llabs(now_ms - clock_wall_ms()) > CLOCK_TOLERANCE_MS)
        clock_settime(CLOCK_REALTIME, &(struct timespec){now_ms / 1000, now_ms % 1000 * 1000000});
    return true;
}

static bool on_shut_down(struct init *init)
{
    init->shutdown_deadline_ms = clock_now_ms() + SHUTDOWN_GRACE_MS;
    kill(-1, SIGTERM);
    kill(-1, SIGHUP); /* an interactive shell ignores SIGTERM */
    kill(-1, SIGCONT);
    return true;
}

static bool on_frame(void *context, const struct frame *frame)
{
    struct init *init = context;

    switch (frame->type) {
    case FRAME_SETUP:
        return on_setup(init, frame);
    case FRAME_CONNECT:
        return ports_connect(&init->ports, init->channel, frame);
    case FRAME_CLOCK:
        return on_clock(frame);
    case FRAME_VERDICT:
        return links_answer(&init->links, frame);
    case FRAME_BRIDGE:
        return bridge_join(&init->bridge_fd, init->channel, frame);
    case FRAME_SHUT_DOWN:
        return on_shut_down(init);
    default:
        return commands_on_frame(&init->commands, frame);
    }
}

/* Returns whether any child is left. */
static bool reap(struct init *init)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == init->trimmer && init->shutdown_deadline_ms == DEADLINE_NEVER)
            start_trimmer(init); /* the guest's root has killed it */
        else
            commands_on_exit(&init->commands, pid, status);
    }
    return pid == 0;
}

static void on_signal(struct init *init)
{
    struct signalfd_siginfo info;

    if (read(init->signal_fd, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGCHLD)
        reap(init);
    else
        commands_on_suspend(&init->commands, (pid_t)info.ssi_pid);
}

static int64_t earlier(int64_t a_ms, int64_t b_ms)
{
    return a_ms < b_ms ? a_ms : b_ms;
}

static bool serve(struct init *init, struct error *error)
{
    struct pollfd inputs[] = {
        {.fd = channel_poll_fd(init->channel), .events = POLLIN},
        {.fd = init->signal_fd, .events = POLLIN},
        {.fd = init->links.fd, .events = POLLIN},
        {.events = POLLIN},
    };

    for (;;) {
        int64_t deadline_ms = earlier(commands_expire(&init->commands), init->shutdown_deadline_ms);

        inputs[3].fd = init->bridge_fd;
        if (poll(inputs, ARRAY_COUNT(inputs), clock_left_ms(deadline_ms)) < 0)
            continue;
        if (inputs[0].revents && !channel_dispatch(init->channel, error))
            return error_forgive(error, ERROR_UNAVAILABLE);
        if (inputs[1].revents)
            on_signal(init);
        if (inputs[2].revents)
            links_relay(&init->links, init->channel);
        if (inputs[3].revents)
            bridge_accept(init->bridge_fd, init->channel);
        if (init->shutdown_deadline_ms != DEADLINE_NEVER &&
            (!reap(init) || clock_left_ms(init->shutdown_deadline_ms) == 0))
            return channel_dispatch(init->channel, error); /* for the commands' last output */
    }
}

/* Whatever started us may have left some ignored, even those that libc keeps to itself. */
static void reset_signals(void)
{
    static const unsigned long default_action[4];

    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
}

bool init_run(int channel_fd, bool in_machine, struct error *error)
{
    struct init init = {
        .bridge_fd = -1, .in_machine = in_machine, .shutdown_deadline_ms = DEADLINE_NEVER};
    sigset_t signals;

    reset_signals();
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, JOB_SIGNAL);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    init.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (init.signal_fd < 0)
        return error_errno(error, "cannot catch signals");

    init.channel = channel_new(channel_fd, FRAME_RUN_MAX, on_frame, &init, error);
    init.commands.channel = init.channel;
    return init.channel && links_listen(&init.links, error) && serve(&init, error);
}
