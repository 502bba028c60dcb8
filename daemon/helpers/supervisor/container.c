#include "daemon/helpers/supervisor/container.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/contract/guest.h"
#include "daemon/lib/ids.h"

#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#define LIVE_ROOT LAUNCH_STAGE "/live" /* see GUEST_LIVE_ROOT */

/* What a package manager needs. CAP_SYS_ADMIN is for brig-guest alone, which drops it at once.
 * With CAP_SETFCAP, a guest could leave the host a file that has capabilities. */
#define CAPABILITIES                                                                   \
    "['CAP_AUDIT_WRITE', 'CAP_CHOWN', 'CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_FSETID'," \
    " 'CAP_KILL', 'CAP_NET_BIND_SERVICE', 'CAP_SETGID', 'CAP_SETPCAP', 'CAP_SETUID',"  \
    " 'CAP_SYS_CHROOT', 'CAP_SYS_ADMIN']"

/* The user and network namespaces, cgroups and seccomp are already in place, or brig-guest's. */
static const char config_template[] =
    "{'ociVersion': '1.0.2',"
    " 'root': {'path': '" STAGE_ROOT "'},"
    " 'process': {"
    "  'args': ['" GUEST_PROGRAM "', '" GUEST_IN_CONTAINER "'],"
    "  'cwd': '/', 'env': ['HOME=/'], 'user': {'uid': 0, 'gid': 0},"
    "  'capabilities': {'bounding': " CAPABILITIES ", 'permitted': " CAPABILITIES ","
    "                   'effective': " CAPABILITIES "}},"
    " 'mounts': ["
    "  {'destination': '/proc', 'type': 'proc', 'source': 'proc',"
    "   'options': ['nosuid', 'nodev', 'noexec']},"
    "  {'destination': '/dev', 'type': 'tmpfs', 'source': 'tmpfs',"
    "   'options': ['nosuid', 'mode=755', 'size=1m']},"
    "  {'destination': '/dev/pts', 'type': 'devpts', 'source': 'devpts',"
    "   'options': ['nosuid', 'noexec', 'newinstance', 'ptmxmode=666', 'mode=620', 'gid=5',"
    "               'max=512']},"
    "  {'destination': '/dev/shm', 'type': 'tmpfs', 'source': 'tmpfs',"
    "   'options': ['nosuid', 'nodev', 'mode=1777', 'size=1g']},"
    "  {'destination': '/dev/mqueue', 'type': 'mqueue', 'source': 'mqueue',"
    "   'options': ['nosuid', 'nodev', 'noexec']},"
    "  {'destination': '" GUEST_LIVE_ROOT "', 'type': 'bind', 'source': '" LIVE_ROOT "',"
    "   'options': ['rbind', 'rslave']},"
    "  {'destination': '/sys', 'type': 'bind', 'source': '" LAUNCH_SYSFS "',"
    "   'options': ['rbind', 'ro', 'nosuid', 'nodev', 'noexec']}],"
    " 'linux': {"
    "  'rootfsPropagation': 'rslave',"
    "  'namespaces': [{'type': 'pid'}, {'type': 'mount'}, {'type': 'ipc'}, {'type': 'uts'},"
    "                 {'type': 'cgroup'}],"
    "  'maskedPaths': ['/proc/acpi', '/proc/kcore', '/proc/keys', '/proc/key-users',"
    "                  '/proc/sched_debug', '/proc/scsi', '/proc/timer_list', '/sys/firmware',"
    "                  '/sys/devices/virtual/powercap'],"
    "  'readonlyPaths': ['/proc/bus', '/proc/fs', '/proc/irq', '/proc/sys',"
    "                    '/proc/sysrq-trigger']}}";

static bool write_config(const char *host_name, struct error *error)
{
    AUTO_FREE char *text = text_copy(config_template);
    AUTO_BUFFER struct buffer out = {0};

    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';

    AUTO_JSON struct json *config = json_parse(text, strlen(text), error);
    if (!config)
        return false;
    json_set_string(config, "hostname", host_name);
    json_write(config, &out);
    return file_replace(AT_FDCWD, LAUNCH_STAGE "/config.json", &out, 0600, FILE_VOLATILE, error);
}

static bool run_runtime(const char *program, size_t attempt, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_FREE char *state = text_printf(LAUNCH_STAGE "/state-%zu", attempt);
    struct child_spec spec = {
        .argv = &argv,
        .cwd = LAUNCH_STAGE,
        .extra_fds = (const int[]){GUEST_CHANNEL_FD},
        .extra_fd_count = 1,
    };
    bool is_crun = strstr(path_base(program), "crun") != NULL;
    int status;

    STRLIST_ADD(&argv, program, "--root", state);
    if (is_crun) {
        /* Even so, it refuses a host that mixes v1 and v2, if it can see that. */
        strlist_add(&argv, "--cgroup-manager=disabled");
        mount("tmpfs", CGROUP_ROOT, "tmpfs", MS_RDONLY, NULL);
    }
    STRLIST_ADD(&argv, "run", "--detach", "--no-new-keyring", "--preserve-fds", "1", "brig");

    /* The shim keeps the deadline. */
    pid_t pid = child_start(&spec, (const int[]){-1, STDOUT_FILENO, STDERR_FILENO}, error);
    if (pid < 0 || !child_wait(pid, DEADLINE_NEVER, &status, error))
        return false;
    if (is_crun && status != 0)
        umount(CGROUP_ROOT);
    return status == 0 ||
           error_set(error, ERROR_FAILED, "%s failed with status %d", program, status);
}

bool container_launch(const struct launch *launch, struct error *error)
{
    const struct strlist *runtimes = &launch->runtimes;

    if (!ids_become(0, error) || !write_config(launch->host_name, error))
        return false;
    if (setgroups(0, NULL) < 0)
        return error_errno(error, "cannot drop the user's groups");

    if (mkdir(LIVE_ROOT, 0755) < 0 ||
        mount(LAUNCH_STAGE "/" STAGE_ROOT, LIVE_ROOT, NULL, MS_BIND | MS_REC, NULL) < 0)
        return error_errno(error, "cannot bind the guest's root");

    /* A runtime must not move the guest out of our cgroups. runc puts up with read-only ones. */
    mount_setattr(AT_FDCWD, CGROUP_ROOT, AT_RECURSIVE,
                  &(struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY}, sizeof(struct mount_attr));

    for (size_t i = 0; i < runtimes->count; i++)
        if (run_runtime(runtimes->items[i], i, error))
            return true;
    return false;
}
