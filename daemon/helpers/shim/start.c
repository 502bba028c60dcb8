/* A sandbox's boot and its end, step by step. */
#include "common/fd.h"
#include "common/path.h"
#include "common/program.h"
#include "common/socket.h"
#include "daemon/helpers/shim/bridge.h"
#include "daemon/helpers/shim/shares.h"
#include "daemon/helpers/shim/shim.h"
#include "daemon/helpers/shim/view/view.h"
#include "daemon/helpers/shim/vm.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/ids.h"
#include "daemon/lib/journal.h"

#include <linux/securebits.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool listen_at(int *fd, const char *dir, const char *name, struct error *error)
{
    AUTO_FREE char *path = path_join(dir, name);

    *fd = socket_listen(path, error);
    return *fd >= 0;
}

static bool claim_directory(struct shim *shim, struct error *error)
{
    const struct boot *boot = &shim->boot;

    shim->loop = uv_default_loop();
    shim->freezer = (struct freezer){&shim->cgroups, &shim->supervisor};
    shim->status_fd = status_open(boot->dir, true, error);
    if (shim->status_fd < 0 || !status_take(shim->status_fd, STATUS_SHIM, error))
        return false;
    status_set(shim->status_fd, STATUS_VERSION, SHIM_VERSION);
    status_set(shim->status_fd, STATUS_ATTACHED, 0);
    status_set(shim->status_fd, STATUS_LAST_SHIM, getpid());
    disk_usage_init(&shim->disk_usage, shim->loop, boot->dir, shim->status_fd);

    return (!boot->journal || (shim->journal = journal_open(boot->journal, error))) &&
           listen_at(&shim->attach_fd, boot->dir, SHIM_ATTACH_SOCKET, error) &&
           listen_at(&shim->control_fd, boot->dir, SHIM_CONTROL_SOCKET, error);
}

/* Root's shim must make files as the guest's user, like anyone's, and still keep its capabilities.
 * The change would give its /proc files to the host's root, so it takes them back. */
static bool act_as_user(struct shim *shim, struct error *error)
{
    (void)shim;
    if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP, 0, 0, 0) < 0)
        return error_errno(error, "cannot keep the namespace's capabilities");
    setfsgid(IDS_USER);
    setfsuid(IDS_USER);
    prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);
    return true;
}

static bool enter_namespaces(struct shim *shim, struct error *error)
{
    if (shim->boot.qemu && !shim->boot.plan.emulated)
        vm_join_kvm_group();
    if (!cgroups_make(&shim->cgroups, &shim->boot, error) || !bridge_start(shim, error) ||
        !shares_lend(&shim->boot, error) || !ids_enter(error))
        return false;
    shim->in_namespaces = true;
    return true;
}

static bool start_supervisor(struct shim *shim, struct error *error)
{
    if (!supervisor_start(&shim->supervisor, error))
        return false;
    status_set(shim->status_fd, STATUS_LAST_SUPERVISOR, shim->supervisor.pid);
    return true;
}

static bool mount_root(struct shim *shim, struct error *error)
{
    return boot_layer_make(&shim->boot_layer, &shim->boot, error) &&
           root_mount(&shim->root, &shim->boot, error) &&
           (!shim->boot.qemu || vm_stage(&shim->boot, shim->root.fd, error));
}

static bool mount_shares(struct shim *shim, struct error *error)
{
    return !shim->boot.plan.workspace ||
           (volumes_mount(&shim->volumes, shim->loop, &shim->boot, &shim->root, error) &&
            view_start(shim->boot.dir, shim->root.fd, shim->journal, error));
}

static bool prepare_supervisor(struct shim *shim, struct error *error)
{
    return supervisor_prepare(&shim->supervisor, &shim->boot, &shim->cgroups,
                              shim->boot_layer.host_name,
                              shim->boot.plan.workspace ? shim->boot_layer.user : IDS_USER, error);
}

static int connect_guest(void *shim, int port, struct error *error)
{
    return shim_connect_guest(shim, port, error);
}

static bool add_authority(void *context, const char *pem, struct error *error)
{
    const struct shim *shim = context;

    return root_add_authority(&shim->root, pem, error);
}

static bool prepare_network(struct shim *shim, struct error *error)
{
    const struct net_sandbox sandbox = {
        .name = shim->boot.plan.sandbox,
        .is_vm = shim->boot.qemu != NULL,
        .connections_max = channel_connections_max(),
        .journal = shim->journal,
        .connect = connect_guest,
        .add_authority = add_authority,
        .context = shim,
    };

    shim->net = net_new(shim->loop, &sandbox, &shim->boot.plan.network, shim->boot.network, error);
    return shim->net != NULL;
}

static bool start_network(struct shim *shim, struct error *error)
{
    return net_start(shim->net, &shim->boot.plan.network, shim->boot.network, error);
}

static bool start_guest(struct shim *shim, struct error *error)
{
    return supervisor_launch(&shim->supervisor, net_namespace_fd(shim->net), error) &&
           shim_meet_guest(shim, fd_steal(&shim->supervisor.channel_fd), error) &&
           status_take(shim->status_fd, STATUS_SERVING, error);
}

/* The supervisor loads, and the network's namespace is made, while the shim mounts. */
bool shim_start(struct shim *shim, struct error *error)
{
    program_set_state_dir(shim->boot.state_dir);
    static bool (*const steps[])(struct shim *, struct error *) = {
        claim_directory, enter_namespaces, start_supervisor,   act_as_user,   prepare_network,
        mount_root,      mount_shares,     prepare_supervisor, start_network, start_guest,
    };

    for (size_t i = 0; i < ARRAY_COUNT(steps); i++)
        if (!steps[i](shim, error))
            return false;
    return true;
}

static void record_exit(struct shim *shim)
{
    struct json *event = json_new(JSON_OBJECT);

    json_set_string(event, "event", "exit");
    json_set_int(event, "status", shim->stopping ? 0 : 1);
    json_set_string(event, "reason", shim->stopping ? "stopped" : shim->end.message);
    journal_append(shim->journal, event);
    if (!shim->stopping && !shim_quote_console(shim, &shim->end))
        fprintf(stderr, "%s\n", shim->end.message);
}

/* On a full disk the list may stay empty, which still tells the driver that something is lost. */
static void save_volumes(const struct shim *shim)
{
    AUTO_STRLIST struct strlist unsaved = {0};

    mirror_finish(shim->volumes.mirror, &unsaved);
    if (unsaved.count == 0)
        return;

    AUTO_FREE char *path = path_join(shim->boot.dir, SHIM_UNSAVED);
    AUTO_FREE char *text = strlist_join(&unsaved, "; ");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    dprintf(fd >= 0 ? fd : STDERR_FILENO, "%s", text);
}

void shim_stop(struct shim *shim)
{
    /* Before this point, what there is to tidy may be another shim's; the driver sees to it. */
    if (!shim->in_namespaces)
        return;
    status_release(shim->status_fd, STATUS_SERVING);
    freezer_turn_off(&shim->freezer); /* cgroup v1 holds back even SIGKILL */
    supervisor_end(&shim->supervisor);
    if (shim->net)
        net_stop(shim->net);
    save_volumes(shim);
    clients_resume(shim);
    view_finish(shim->boot.dir);
    shares_hand_back(shim->boot.dir);
    cgroups_remove(shim->boot.dir);
    disk_usage_measure_now(&shim->disk_usage);
    if (shim->ready)
        record_exit(shim);
}
