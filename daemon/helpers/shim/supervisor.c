#include "daemon/helpers/shim/supervisor.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/socket.h"
#include "daemon/helpers/shim/mode_guard.h"
#include "daemon/helpers/shim/root.h"
#include "daemon/lib/contract/guest.h"
#include "daemon/lib/ids.h"
#include "daemon/lib/shim_status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define INERT (MS_NOSUID | MS_NODEV | MS_NOEXEC)

enum {
    ORDER_TIMEOUT_MS = 5000
};

/* The supervisor's descriptors, by number. It keeps no other of the shim's. */
enum {
    FD_CHANNEL = GUEST_CHANNEL_FD,
    FD_ORDERS,
    FD_GUEST_NAMESPACE,
    FD_NETWORK,
    FD_STATUS,
    FD_COUNT
};

struct birth {
    const struct supervisor_spec *spec;
    int fds[FD_COUNT];
    pid_t pid;
    int failure;
};

static _Noreturn void die(const struct error *error)
{
    dprintf(STDERR_FILENO, "%s\n", error->message);
    _exit(EXIT_FAILURE);
}

static void arrange_descriptors(int fds[FD_COUNT])
{
    /* Each goes above the targets first, so that placing one cannot overwrite another. */
    for (int fd = STDOUT_FILENO; fd < FD_COUNT; fd++)
        fds[fd] = fcntl(fds[fd], F_DUPFD_CLOEXEC, FD_COUNT);
    for (int fd = STDOUT_FILENO; fd < FD_COUNT; fd++)
        if (dup3(fds[fd], fd, fd > STDERR_FILENO ? O_CLOEXEC : 0) < 0)
            _exit(EXIT_FAILURE);
    close_range(FD_COUNT, ~0U, 0);
}

static bool enter_namespaces(const struct supervisor_spec *spec, struct error *error)
{
    AUTO_FREE char *stage = path_join(spec->boot->dir, ROOT_STAGE);

    if (setns(FD_NETWORK, CLONE_NEWNET) < 0 || unshare(CLONE_NEWNS | CLONE_NEWIPC) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
        mount(stage, SUPERVISOR_STAGE, NULL, MS_BIND | MS_REC, NULL) < 0 ||
        mount("proc", "/proc", "proc", INERT, NULL) < 0)
        return error_errno(error, "cannot set up the sandbox's namespaces");

    mkdir(SUPERVISOR_STAGE "/" SUPERVISOR_SYSFS, 0755);
    mount("sysfs", SUPERVISOR_STAGE "/" SUPERVISOR_SYSFS, "sysfs", INERT | MS_RDONLY, NULL);
    return true;
}

static _Noreturn void launch(const struct supervisor_spec *spec, int report_fd)
{
    struct error error = {0};

    if (!cgroups_join(spec->cgroups, &error))
        die(&error);

    int listener_fd = mode_guard_install(&error);
    if (listener_fd < 0 || !socket_send_fds(report_fd, &listener_fd, 1, &error))
        die(&error);
    if (setns(FD_GUEST_NAMESPACE, CLONE_NEWUSER) < 0 || unshare(CLONE_NEWNS) < 0) {
        error_errno(&error, "cannot enter the guest's user namespace");
        die(&error);
    }
    close_range(FD_CHANNEL + 1, ~0U, 0);
    if (!spec->launch(spec, &error))
        die(&error);
    _exit(EXIT_SUCCESS);
}

/* `listener_fd` gets the mode guard's descriptor. */
static pid_t start_launcher(const struct supervisor_spec *spec, int *listener_fd,
                            struct error *error)
{
    int report[2];
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report) < 0 ? -1 : _Fork();

    if (pid < 0) {
        error_errno(error, "cannot start the guest");
        return -1;
    }
    if (pid == 0)
        launch(spec, report[1]);
    close(report[1]);
    close(FD_CHANNEL);

    AUTO_CLOSE int report_fd = report[0];
    return socket_receive_fds(report_fd, listener_fd, 1, error) ? pid : -1;
}

/* A VM has no process to spare: without virtiofsd, it would wait for its files forever. */
static void reap(const struct supervisor_spec *spec, pid_t launcher)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (!spec->boot->qemu || pid == launcher)
            continue;
        if (status != 0)
            dprintf(STDERR_FILENO, "QEMU or virtiofsd has failed or been killed\n");
        _exit(EXIT_FAILURE);
    }
}

static void interrupt_poll(int number)
{
    (void)number;
}

static _Noreturn void serve(const struct supervisor_spec *spec, pid_t launcher, int listener_fd)
{
    struct pollfd inputs[] = {
        {.fd = FD_ORDERS, .events = POLLIN},
        {.fd = listener_fd, .events = POLLIN},
    };
    sigset_t children, none;

    sigemptyset(&none);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_SETMASK, &children, NULL);
    signal(SIGCHLD, interrupt_poll);
    for (;;) {
        char number;

        reap(spec, launcher);
        if (ppoll(inputs, ARRAY_COUNT(inputs), NULL, &none) < 0)
            continue;
        if (inputs[1].revents & POLLIN)
            mode_guard_serve(listener_fd, FD_GUEST_NAMESPACE);
        else if (inputs[1].revents)
            inputs[1].fd = -1;
        if (!inputs[0].revents)
            continue;
        if (read(FD_ORDERS, &number, 1) != 1)
            _exit(EXIT_SUCCESS);
        kill(-1, number);
        send(FD_ORDERS, &number, 1, MSG_NOSIGNAL);
    }
}

static _Noreturn void keep(struct birth *birth)
{
    struct error error = {0};

    prctl(PR_SET_NAME, "brig-supervisor");
    arrange_descriptors(birth->fds);
    if (!status_take(FD_STATUS, STATUS_SUPERVISOR, &error) ||
        !enter_namespaces(birth->spec, &error))
        die(&error);

    int listener_fd = -1;
    pid_t launcher = start_launcher(birth->spec, &listener_fd, &error);
    if (launcher < 0)
        die(&error);
    serve(birth->spec, launcher, listener_fd);
}

/* The new namespace holds for all of a thread's later children, so it gets a thread to itself. */
static void *give_birth(void *argument)
{
    struct birth *birth = argument;

    birth->pid = unshare(CLONE_NEWPID) < 0 ? -1 : fork();
    birth->failure = errno;
    if (birth->pid == 0)
        keep(birth);
    return NULL;
}

static bool open_pair(int *ours, int *theirs, struct error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot make a socket pair");
    *ours = ends[0];
    *theirs = ends[1];
    return true;
}

int supervisor_start(struct supervisor *supervisor, const struct supervisor_spec *spec,
                     struct error *error)
{
    AUTO_CLOSE int namespace_fd = ids_new_guest_namespace(spec->user, error);
    AUTO_CLOSE int channel_fd = -1;
    AUTO_CLOSE int their_channel = -1;
    AUTO_CLOSE int their_orders = -1;
    int console[2];
    pthread_t thread;

    if (namespace_fd < 0 || !open_pair(&channel_fd, &their_channel, error) ||
        !open_pair(&supervisor->orders_fd, &their_orders, error) || !fd_pipe(console, error))
        return -1;

    struct birth birth = {
        .spec = spec,
        .fds = {-1, console[1], console[1], their_channel, their_orders, namespace_fd,
                spec->network_fd, spec->status_fd},
    };
    int failure = pthread_create(&thread, NULL, give_birth, &birth);
    if (failure == 0)
        pthread_join(thread, NULL);
    close(console[1]);
    supervisor->console_fd = console[0];
    if (birth.pid <= 0) {
        errno = failure ? failure : birth.failure;
        error_errno(error, "cannot make a process namespace");
        return -1;
    }
    supervisor->pid = birth.pid;
    return fd_set_nonblocking(supervisor->console_fd, true, error) ? fd_steal(&channel_fd) : -1;
}

bool supervisor_signal_all(const struct supervisor *supervisor, int number, struct error *error)
{
    char order = (char)number;

    kill(supervisor->pid, SIGCONT);
    return fd_write_all(supervisor->orders_fd, &order, 1, error) &&
           fd_wait(supervisor->orders_fd, POLLIN, clock_now_ms() + ORDER_TIMEOUT_MS, error) &&
           (read(supervisor->orders_fd, &order, 1) == 1 ||
            error_set(error, ERROR_UNAVAILABLE, "the sandbox has ended"));
}

void supervisor_end(struct supervisor *supervisor)
{
    if (supervisor->pid == 0)
        return;
    kill(supervisor->pid, SIGKILL);
    while (waitpid(supervisor->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    supervisor->pid = 0;
}
