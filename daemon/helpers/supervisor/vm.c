#include "daemon/helpers/supervisor/vm.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/supervisor/qemu.h"
#include "daemon/lib/contract/guest.h"
#include "daemon/lib/ids.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/securebits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define JAIL LAUNCH_STAGE "/jail"

static const int console[] = {-1, STDOUT_FILENO, STDERR_FILENO};

static const struct share {
    const char *tag, *source, *cache;
} shares[] = {
    {GUEST_ROOT_TAG, LAUNCH_STAGE "/" STAGE_ROOT, "cache=auto"},
    {GUEST_CACHED_TAG, LAUNCH_STAGE "/" STAGE_CACHED, "cache=always"},
};

/* All that QEMU sees of the host, where the host has it. */
static const char *const jail_contents[] = {
    "/usr",      "/lib",         "/lib64",   "/nix/store", "/etc/ld.so.cache",
    "/dev/null", "/dev/urandom", KVM_DEVICE,
};

/* virtiofsd wants to accept its one client, so the connection is made here and left waiting. */
static bool connect_pair(int *listener_fd, int *client_fd, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t length = sizeof address;

    *listener_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    *client_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*listener_fd < 0 || *client_fd < 0 ||
        bind(*listener_fd, (struct sockaddr *)&address, sizeof(sa_family_t)) < 0 ||
        listen(*listener_fd, 1) < 0 ||
        getsockname(*listener_fd, (struct sockaddr *)&address, &length) < 0 ||
        connect(*client_fd, (struct sockaddr *)&address, length) < 0)
        return error_errno(error, "cannot connect QEMU to virtiofsd");
    return true;
}

/* The Rust virtiofsd takes these options of the C one too. It jails itself in the shared root.
 * Extended attributes stay off, so that a guest can leave no file with capabilities. Without
 * readdirplus each inode costs the guest a round trip, which guest/inodes.c relies on. */
static bool start_virtiofsd(const char *program, const struct share *share, int listener_fd,
                            struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    struct child_spec spec = {.argv = &argv, .extra_fds = &listener_fd, .extra_fd_count = 1};
    int status;

    STRLIST_ADD(&argv, program, "--fd=3", "--rlimit-nofile=0", "-o", share->cache, "-o",
                "announce_submounts", "-o", "no_readdirplus", "-o", "modcaps=-mknod:-setfcap",
                "-o");
    strlist_printf(&argv, "source=%s", share->source);

    /* It must not have the user's groups, which QEMU may need. */
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(error, "cannot start virtiofsd");
    if (pid == 0) {
        if (setgroups(0, NULL) < 0)
            error_errno(error, "cannot drop the user's groups");
        else if (child_start(&spec, console, error) > 0)
            _exit(EXIT_SUCCESS);
        dprintf(STDERR_FILENO, "%s\n", error->message);
        _exit(EXIT_FAILURE);
    }
    return child_wait(pid, DEADLINE_NEVER, &status, error) &&
           (status == 0 || error_set(error, ERROR_FAILED, "virtiofsd did not start"));
}

static bool bind_into_jail(const char *source, const char *name, struct error *error)
{
    AUTO_FREE char *target = text_printf(JAIL "%s", name);
    AUTO_FREE char *parent = path_parent(target);
    struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID};
    struct stat status;

    if (stat(source, &status) < 0)
        return errno == ENOENT || error_errno(error, "cannot look at %s", source);
    if (!file_make_dirs(S_ISDIR(status.st_mode) ? target : parent, 0755, error))
        return false;
    if ((!S_ISDIR(status.st_mode) && mknod(target, S_IFREG, 0) < 0) ||
        mount(source, target, NULL, MS_BIND | MS_REC, NULL) < 0 ||
        mount_setattr(AT_FDCWD, target, AT_RECURSIVE, &read_only, sizeof read_only) < 0)
        return error_errno(error, "cannot show %s to QEMU", source);
    return true;
}

static bool fill_jail(const char *qemu, struct error *error)
{
    /* Not all of "share": below ~/.local, that has the user's keyrings. */
    static const char *const installed[] = {"bin", "lib", "share/qemu"};
    AUTO_FREE char *bin = path_parent(qemu);
    AUTO_FREE char *prefix = path_parent(bin);

    if (unshare(CLONE_NEWNS) < 0 || mkdir(JAIL, 0755) < 0 ||
        mount("tmpfs", JAIL, "tmpfs", MS_NOSUID, "mode=755") < 0)
        return error_errno(error, "cannot make a jail for QEMU");
    for (size_t i = 0; i < ARRAY_COUNT(jail_contents); i++)
        if (!bind_into_jail(jail_contents[i], jail_contents[i], error))
            return false;
    for (size_t i = 0; !path_within(bin, "/usr") && i < ARRAY_COUNT(installed); i++) {
        AUTO_FREE char *dir = path_join(prefix, installed[i]);

        if (!bind_into_jail(dir, dir, error))
            return false;
    }
    return bind_into_jail(LAUNCH_STAGE "/" STAGE_KERNEL, QEMU_KERNEL, error) &&
           bind_into_jail(LAUNCH_STAGE "/" STAGE_INITRD, QEMU_INITRD, error);
}

/* Only KVM needs the invoking user, whom its permissions name. */
static bool enter_jail(const struct launch *launch, struct error *error)
{
    if (!fill_jail(launch->qemu, error))
        return false;
    if (chdir(JAIL) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 ||
        mount(NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID, NULL) < 0 ||
        prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED, 0, 0, 0) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || (launch->emulated && setgroups(0, NULL) < 0))
        return error_errno(error, "cannot enter QEMU's jail");
    return ids_become(launch->emulated ? IDS_NOBODY : launch->user, error);
}

/* The caller exits next, which closes the descriptors. */
bool vm_launch(const struct launch *launch, struct error *error)
{
    AUTO_STRLIST struct strlist tags = {0};
    AUTO_STRLIST struct strlist argv = {0};
    int fds[1 + ARRAY_COUNT(shares)] = {GUEST_CHANNEL_FD};

    if (!ids_become(0, error))
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(shares) && access(shares[i].source, F_OK) == 0; i++) {
        AUTO_CLOSE int listener_fd = -1;

        if (!connect_pair(&listener_fd, &fds[1 + i], error) ||
            !start_virtiofsd(launch->virtiofsd, &shares[i], listener_fd, error))
            return false;
        strlist_add(&tags, shares[i].tag);
    }

    struct child_spec qemu = {.argv = &argv, .extra_fds = fds, .extra_fd_count = 1 + tags.count};
    qemu_make_argv(launch, &tags, &argv);
    return enter_jail(launch, error) && child_start(&qemu, console, error) > 0;
}
