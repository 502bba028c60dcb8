#include "daemon/helpers/shim/supervisor.h"

#include "common/child.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/socket.h"
#include "daemon/lib/contract/supervisor.h"

#include <errno.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct spawn {
    struct child_spec spec;
    int console_fd;
    pid_t pid;
    struct error *error;
};

/* The shim is not root in its namespace, so a program that it runs gets only the ambient set. */
static bool make_capabilities_ambient(struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

    if (syscall(SYS_capget, &header, sets) < 0)
        return error_errno(error, "cannot read the shim's capabilities");
    for (size_t i = 0; i < ARRAY_COUNT(sets); i++)
        sets[i].inheritable = sets[i].permitted;

    bool raised = syscall(SYS_capset, &header, sets) == 0;
    for (int capability = 0; raised && prctl(PR_CAPBSET_READ, capability, 0, 0, 0) > 0;
         capability++)
        raised = prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) == 0;
    return raised || error_errno(error, "cannot pass on the shim's capabilities");
}

/* The namespace and the capabilities hold for all of a thread's later children, so they get a
 * thread to themselves. */
static void *spawn_in_namespace(void *context)
{
    struct spawn *spawn = context;
    const int stdio[] = {-1, spawn->console_fd, spawn->console_fd};

    if (unshare(CLONE_NEWPID) < 0)
        error_errno(spawn->error, "cannot make a process namespace");
    else if (make_capabilities_ambient(spawn->error))
        spawn->pid = child_start(&spawn->spec, stdio, spawn->error);
    return NULL;
}

bool supervisor_start(struct supervisor *supervisor, struct error *error)
{
    AUTO_FREE char *program = path_find_helper("brig-supervisor", error);
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_CLOSE int their_channel = -1;
    AUTO_CLOSE int their_orders = -1;
    int console[2];
    pthread_t thread;

    if (!program || !socket_pair(SOCK_STREAM, &supervisor->channel_fd, &their_channel, error) ||
        !socket_pair(SOCK_SEQPACKET, &supervisor->orders_fd, &their_orders, error) ||
        !fd_set_nonblocking(supervisor->orders_fd, true, error) || !fd_pipe(console, error))
        return false;
    supervisor->console_fd = console[0];
    strlist_add(&argv, program);

    AUTO_CLOSE int their_console = console[1];
    const int fds[] = {their_channel, their_orders};
    struct spawn spawn = {
        .spec = {&argv, .extra_fds = fds, .extra_fd_count = ARRAY_COUNT(fds), .foreground = true},
        .console_fd = their_console,
        .error = error,
    };
    errno = pthread_create(&thread, NULL, spawn_in_namespace, &spawn);
    if (errno)
        return error_errno(error, "cannot start a thread");
    pthread_join(thread, NULL);
    if (spawn.pid <= 0)
        return false;
    supervisor->pid = spawn.pid;
    return fd_set_nonblocking(supervisor->console_fd, true, error);
}

/* A supervisor that has ended has said why on the console, which the wait for the guest quotes. */
static bool has_ended(struct error *error)
{
    return (errno == EPIPE || errno == ECONNRESET) && error_forgive(error, error->code);
}

bool supervisor_prepare(const struct supervisor *supervisor, const struct boot *boot,
                        const struct cgroups *cgroups, const char *host_name, unsigned user,
                        struct error *error)
{
    AUTO_JSON struct json *order = json_new(JSON_OBJECT);
    AUTO_STRLIST struct strlist cgroup_files = {0};
    AUTO_BUFFER struct buffer text = {0};

    cgroups_list_join_files(cgroups, &cgroup_files);
    json_set_string(order, "dir", boot->dir);
    json_set_string(order, "hostName", host_name);
    json_set_int(order, "user", user);
    json_set(order, "cgroupFiles", json_new_strings(&cgroup_files));
    json_set(order, "runtimes", json_new_strings(&boot->runtimes));
    json_set_string(order, "qemu", boot->qemu);
    json_set_string(order, "virtiofsd", boot->virtiofsd);
    json_set_bool(order, "emulated", boot->plan.emulated);
    json_set_int(order, "memoryMb", boot->plan.memory_mb);
    json_set_int(order, "cpus", boot->plan.cpus);
    json_set_int(order, "counterKhz", boot->counter_khz);
    json_write(order, &text);
    return socket_send(supervisor->orders_fd, text.data, text.length, NULL, 0, error) ||
           has_ended(error);
}

bool supervisor_launch(const struct supervisor *supervisor, int network_fd, struct error *error)
{
    return socket_send_fds(supervisor->orders_fd, &network_fd, 1, error) || has_ended(error);
}

bool supervisor_signal_all(struct supervisor *supervisor, int number, struct error *error)
{
    char order = (char)number;

    if (supervisor->pid == 0)
        return error_set(error, ERROR_UNAVAILABLE, "the sandbox has ended");
    kill(supervisor->pid, SIGCONT);
    supervisor_has_signalled(supervisor); /* answers that nobody waited for must not pile up */
    if (!socket_send(supervisor->orders_fd, &order, 1, NULL, 0, error))
        return error_wrap(error, "the sandbox's supervisor does not answer");
    supervisor->signals_pending++;
    return true;
}

bool supervisor_has_signalled(struct supervisor *supervisor)
{
    char answer;

    while (read(supervisor->orders_fd, &answer, 1) == 1)
        supervisor->signals_pending--;
    return supervisor->signals_pending == 0;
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
