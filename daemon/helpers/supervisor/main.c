/* brig-supervisor: launches a sandbox's guest, and takes it along when it ends. It has one thread,
 * so it may fork. See daemon/lib/contract/supervisor.h. */
#include "common/fd.h"
#include "common/path.h"
#include "common/socket.h"
#include "daemon/helpers/supervisor/container.h"
#include "daemon/helpers/supervisor/mode_guard.h"
#include "daemon/helpers/supervisor/vm.h"
#include "daemon/lib/ids.h"
#include "daemon/lib/shim_status.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define INERT (MS_NOSUID | MS_NODEV | MS_NOEXEC)

static _Noreturn void die(const struct error *error)
{
    dprintf(STDERR_FILENO, "%s\n", error->message);
    _exit(EXIT_FAILURE);
}

static struct json *receive_order(struct error *error)
{
    AUTO_FREE char *text = memory_resize(NULL, SUPERVISOR_PACKET_MAX, 1);
    ssize_t length =
        socket_receive(SUPERVISOR_ORDERS_FD, text, SUPERVISOR_PACKET_MAX, NULL, 0, error);

    return length < 0 ? NULL : json_parse(text, length, error);
}

/* The lock lasts as long as the descriptor, which is never closed. */
static bool take_lock(const char *dir, struct error *error)
{
    int fd = status_open(dir, true, error);

    return fd >= 0 && status_take(fd, STATUS_SUPERVISOR, error);
}

static bool enter_stage(const char *dir, struct error *error)
{
    AUTO_FREE char *stage = path_join(dir, STAGE_DIR);

    if (unshare(CLONE_NEWNS | CLONE_NEWIPC) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
        mount(stage, LAUNCH_STAGE, NULL, MS_BIND | MS_REC, NULL) < 0 ||
        mount("proc", "/proc", "proc", INERT, NULL) < 0)
        return error_errno(error, "cannot set up the sandbox's namespaces");
    return true;
}

static bool enter_network(struct error *error)
{
    AUTO_CLOSE int network_fd = -1;

    if (!socket_receive_fds(SUPERVISOR_ORDERS_FD, &network_fd, 1, error))
        return false;
    if (setns(network_fd, CLONE_NEWNET) < 0)
        return error_errno(error, "cannot enter the sandbox's network");
    mkdir(LAUNCH_SYSFS, 0755);
    mount("sysfs", LAUNCH_SYSFS, "sysfs", INERT | MS_RDONLY, NULL);
    return true;
}

static bool join_cgroups(const struct strlist *files, struct error *error)
{
    for (size_t i = 0; i < files->count; i++) {
        AUTO_CLOSE int fd = open(files->items[i], O_WRONLY | O_CLOEXEC);

        if (fd < 0 || write(fd, "0", 1) < 0)
            return error_errno(error, "cannot join the cgroup of %s", files->items[i]);
    }
    return true;
}

/* The launcher's work. It sends the mode guard's descriptor to `report_fd`. */
static bool launch_guest(const struct launch *launch, int namespace_fd, int report_fd,
                         struct error *error)
{
    if (!join_cgroups(&launch->cgroup_files, error))
        return false;

    int listener_fd = mode_guard_install(error);
    if (listener_fd < 0 || !socket_send_fds(report_fd, &listener_fd, 1, error))
        return false;
    if (setns(namespace_fd, CLONE_NEWUSER) < 0 || unshare(CLONE_NEWNS) < 0)
        return error_errno(error, "cannot enter the guest's user namespace");
    close_range(GUEST_CHANNEL_FD + 1, ~0U, 0);
    return launch->qemu ? vm_launch(launch, error) : container_launch(launch, error);
}

/* `listener_fd` gets the mode guard's descriptor. */
static pid_t start_launcher(const struct launch *launch, int namespace_fd, int *listener_fd,
                            struct error *error)
{
    AUTO_CLOSE int ours = -1;
    AUTO_CLOSE int theirs = -1;

    if (!socket_pair(SOCK_STREAM, &ours, &theirs, error))
        return -1;

    pid_t pid = fork();
    if (pid < 0) {
        error_errno(error, "cannot start the guest");
        return -1;
    }
    if (pid == 0) {
        if (!launch_guest(launch, namespace_fd, theirs, error))
            die(error);
        _exit(EXIT_SUCCESS);
    }
    fd_close(&theirs);
    close(GUEST_CHANNEL_FD);
    return socket_receive_fds(ours, listener_fd, 1, error) ? pid : -1;
}

/* A VM has no process to spare: without virtiofsd, it would wait for its files forever. */
static void reap(const struct launch *launch, pid_t launcher)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (!launch->qemu || pid == launcher)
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

static _Noreturn void serve(const struct launch *launch, pid_t launcher, int listener_fd,
                            int namespace_fd)
{
    struct pollfd inputs[] = {
        {.fd = SUPERVISOR_ORDERS_FD, .events = POLLIN},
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

        reap(launch, launcher);
        if (ppoll(inputs, ARRAY_COUNT(inputs), NULL, &none) < 0)
            continue;
        if (inputs[1].revents & POLLIN)
            mode_guard_serve(listener_fd, namespace_fd);
        else if (inputs[1].revents)
            inputs[1].fd = -1;
        if (!inputs[0].revents)
            continue;
        if (read(SUPERVISOR_ORDERS_FD, &number, 1) != 1)
            _exit(EXIT_SUCCESS);
        kill(-1, number);
        send(SUPERVISOR_ORDERS_FD, &number, 1, MSG_NOSIGNAL);
    }
}

int main(void)
{
    struct error error = {0};
    struct launch launch;

    /* Anywhere else, its signals for the guest would reach all of the user's processes. */
    if (getpid() != 1) {
        error_set(&error, ERROR_USAGE, "brig-supervisor is started by brig-shim");
        die(&error);
    }

    const struct json *order = receive_order(&error);
    if (!order || !launch_parse(&launch, order, &error) || !take_lock(launch.dir, &error) ||
        !enter_stage(launch.dir, &error))
        die(&error);

    int namespace_fd = ids_new_guest_namespace(launch.user, &error);
    if (namespace_fd < 0 || !enter_network(&error))
        die(&error);

    int listener_fd = -1;
    pid_t launcher = start_launcher(&launch, namespace_fd, &listener_fd, &error);
    if (launcher < 0)
        die(&error);
    serve(&launch, launcher, listener_fd, namespace_fd);
}
