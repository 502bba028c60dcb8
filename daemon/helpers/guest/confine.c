#include "daemon/helpers/guest/confine.h"

#include "daemon/lib/contract/guest.h"
#include "daemon/lib/seccomp_filter.h"

#include <linux/capability.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAMESPACES                                                                             \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | \
     CLONE_NEWCGROUP)

#define DENY(name) ON_CALL(SYS_##name, FAIL_WITH(EPERM))
#define HIDE(name) ON_CALL(SYS_##name, FAIL_WITH(ENOSYS))
#define ALLOW_IF(value) IF(BPF_JEQ, (value), 1), RETURN(SECCOMP_RET_ALLOW)

/* With FILTER_START, what is not listed here is a closed set: the calls of Linux 6.10. */
static const struct sock_filter filter[] = {
    FILTER_START,

    /* A user namespace would bring back every capability, and with them most of the kernel. The
     * flags of clone3 are in memory, where a filter cannot see; without it, libc uses clone. */
    ON_ARGUMENT(SYS_clone, 0, BPF_JSET, NAMESPACES, FAIL_WITH(EPERM)),
    ON_ARGUMENT(SYS_unshare, 0, BPF_JSET, NAMESPACES, FAIL_WITH(EPERM)),
    HIDE(clone3),
    DENY(setns),

    /* Other families and protocols either load rarely used modules or, like vsock, ignore the
     * namespace. The types past SOCK_RAW stand for SCTP, DCCP and packet sockets. */
    IF(BPF_JEQ, SYS_socket, 23),
    LOAD(args[0]),
    ALLOW_IF(AF_UNIX),
    ALLOW_IF(AF_NETLINK),
    SKIP_IF(BPF_JEQ, AF_INET, 2),
    SKIP_IF(BPF_JEQ, AF_INET6, 1),
    RETURN(FAIL_WITH(EAFNOSUPPORT)),
    LOAD(args[1]),
    BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~(SOCK_CLOEXEC | SOCK_NONBLOCK)),
    SKIP_IF(BPF_JGT, SOCK_RAW, 11),
    LOAD(args[2]),
    ALLOW_IF(0),
    ALLOW_IF(IPPROTO_TCP),
    ALLOW_IF(IPPROTO_UDP),
    ALLOW_IF(IPPROTO_ICMP),
    ALLOW_IF(IPPROTO_ICMPV6),
    RETURN(FAIL_WITH(EPROTONOSUPPORT)),
    ON_ARGUMENT(SYS_socketpair, 0, BPF_JGT, AF_UNIX, FAIL_WITH(EAFNOSUPPORT)),

    /* The guest's user is the invoking user, whose keyrings these would reach. */
    HIDE(add_key),
    HIDE(keyctl),
    HIDE(request_key),

    /* These need no capability, and have a long record of kernel exploits. */
    DENY(bpf),
    DENY(perf_event_open),
    DENY(userfaultfd),
    DENY(fanotify_init),
    DENY(kcmp),
    DENY(migrate_pages),
    DENY(move_pages),
    DENY(syslog),
    DENY(quotactl),
    DENY(quotactl_fd),
    HIDE(io_uring_setup),
    HIDE(io_uring_enter),
    HIDE(io_uring_register),
#ifdef __x86_64__
    DENY(modify_ldt),
    DENY(iopl),
    DENY(ioperm),
    DENY(uselib),
    DENY(ustat),
    DENY(sysfs),
#endif

    /* The guest lacks the capabilities for these; the filter is a second lock. */
    DENY(mount),
    DENY(umount2),
    DENY(pivot_root),
    DENY(open_tree),
    DENY(move_mount),
    DENY(mount_setattr),
    DENY(fsopen),
    DENY(fsconfig),
    DENY(fsmount),
    DENY(fspick),
    DENY(open_by_handle_at),
    DENY(init_module),
    DENY(finit_module),
    DENY(delete_module),
    DENY(kexec_load),
    DENY(kexec_file_load),
    DENY(reboot),
    DENY(swapon),
    DENY(swapoff),
    DENY(acct),
    DENY(settimeofday),
    DENY(clock_settime),
    DENY(vhangup),

    RETURN(SECCOMP_RET_ALLOW),
};

static bool enter_live_root(struct error *error)
{
    static const char *const kept[] = {"/proc", "/dev", "/sys"};

    /* It must first leave /dev, which is to move into it. */
    if (mount(GUEST_LIVE_ROOT, GUEST_DIR, NULL, MS_MOVE, NULL) < 0 || rmdir(GUEST_LIVE_ROOT) < 0 ||
        chdir(GUEST_DIR) < 0)
        return error_errno(error, "cannot find the guest's root");
    for (size_t i = 0; i < ARRAY_COUNT(kept); i++)
        if (mount(kept[i], kept[i] + 1, NULL, MS_MOVE, NULL) < 0)
            return error_errno(error, "cannot move %s", kept[i]);
    if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
        return error_errno(error, "cannot enter the guest's root");
    return true;
}

static bool drop_admin(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

    if (prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0) < 0 ||
        syscall(SYS_capget, &header, sets) < 0)
        return false;
    sets[0].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
    sets[0].permitted &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
    sets[0].inheritable = 0;
    return syscall(SYS_capset, &header, sets) == 0;
}

bool confine_container(struct error *error)
{
    struct sock_fprog program = {ARRAY_COUNT(filter), (struct sock_filter *)filter};

    if (!enter_live_root(error))
        return false;

    /* CAP_SYS_ADMIN stands in for no_new_privs, which would break sudo. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) < 0)
        return error_errno(error, "cannot install the seccomp filter");
    if (!drop_admin() || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
        return error_errno(error, "cannot give up privileges");
    return true;
}
