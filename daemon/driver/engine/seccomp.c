#include "daemon/driver/engine/seccomp.h"

#include "common/json.h"

#include <stdint.h>

/* Linux's values on x86-64 and arm64, which the headers of the system that runs brig may lack. */
enum {
    LINUX_EPERM = 1,
    LINUX_ENOSYS = 38,
    SETUID = 04000,
    SETGID = 02000,
    CREATE = 0100,
    CREATE_UNNAMED = 020000000,
    NEW_NAMESPACES = 0x7e020000,
    FAMILY_UNIX = 1,
    FAMILY_INET = 2,
    FAMILY_INET6 = 10,
    FAMILY_NETLINK = 16,
    PERSONA_FLAGS = 0x0060008, /* a 32-bit or an older `uname`, and a debugger's fixed addresses */
};

enum {
    ALLOW = -1, /* any other outcome is an error number */
    PRETEND = 0,
};

#define ALL_BITS UINT32_MAX

/* A profile replaces the engine's own, so like that it lists all that is allowed. An engine skips
 * the names that its host lacks. */
static const char plain_calls[] =
    "accept accept4 access adjtimex alarm arch_prctl bind brk cachestat capget capset chdir chown "
    "chroot clock_adjtime clock_getres clock_gettime clock_nanosleep close close_range connect "
    "copy_file_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_ctl_old epoll_pwait "
    "epoll_pwait2 epoll_wait epoll_wait_old eventfd eventfd2 execve execveat exit exit_group "
    "faccessat faccessat2 fadvise64 fallocate fchdir fchown fchownat fcntl fdatasync fgetxattr "
    "flistxattr flock fork fremovexattr fsetxattr fstat fstatfs fsync ftruncate futex "
    "futex_requeue futex_wait futex_waitv futex_wake futimesat get_mempolicy get_robust_list "
    "get_thread_area getcpu getcwd getdents getdents64 getegid geteuid getgid getgroups getitimer "
    "getpeername getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid "
    "getrlimit getrusage getsid getsockname getsockopt gettid gettimeofday getuid getxattr "
    "inotify_add_watch inotify_init inotify_init1 inotify_rm_watch io_cancel io_destroy "
    "io_getevents io_setup io_submit ioctl ioprio_get ioprio_set kill landlock_add_rule "
    "landlock_create_ruleset landlock_restrict_self lchown lgetxattr link linkat listen listxattr "
    "llistxattr lremovexattr lseek lsetxattr lstat madvise map_shadow_stack mbind membarrier "
    "memfd_create memfd_secret mincore mkdir mkdirat mlock mlock2 mlockall mmap mprotect "
    "mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedsend mq_unlink mremap mseal msgctl "
    "msgget msgrcv msgsnd msync munlock munlockall munmap name_to_handle_at nanosleep newfstatat "
    "pause pidfd_open pidfd_send_signal pipe pipe2 pkey_alloc pkey_free pkey_mprotect poll ppoll "
    "prctl pread64 preadv preadv2 prlimit64 process_mrelease process_vm_readv process_vm_writev "
    "pselect6 ptrace pwrite64 pwritev pwritev2 read readahead readlink readlinkat readv recvfrom "
    "recvmmsg recvmsg remap_file_pages removexattr rename renameat renameat2 restart_syscall "
    "rmdir rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn "
    "rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo sched_get_priority_max "
    "sched_get_priority_min sched_getaffinity sched_getattr sched_getparam sched_getscheduler "
    "sched_rr_get_interval sched_setaffinity sched_setattr sched_setparam sched_setscheduler "
    "sched_yield seccomp select semctl semget semop semtimedop sendfile sendmmsg sendmsg sendto "
    "set_mempolicy set_robust_list set_thread_area set_tid_address setfsgid setfsuid setgid "
    "setgroups setitimer setpgid setpriority setregid setresgid setresuid setreuid setrlimit "
    "setsid setsockopt setuid setxattr shmat shmctl shmdt shmget shutdown sigaltstack signalfd "
    "signalfd4 splice stat statfs statx symlink symlinkat sync sync_file_range syncfs sysinfo tee "
    "tgkill time timer_create timer_delete timer_getoverrun timer_gettime timer_settime "
    "timerfd_create timerfd_gettime timerfd_settime times tkill truncate umask uname unlink "
    "unlinkat utime utimensat utimes vfork wait4 waitid write writev";

/* The calls have this outcome when the `mask` bits of an argument equal `value`. */
static const struct rule {
    const char *calls;
    int outcome;
    unsigned argument;
    uint32_t mask;
    uint32_t value;
} rules[] = {
    {plain_calls, ALLOW},

    {"chmod fchmod creat mknod", ALLOW, 1, SETUID | SETGID},
    {"fchmodat mknodat open", ALLOW, 2, SETUID | SETGID},
    {"openat", ALLOW, 3, SETUID | SETGID},
    {"open", ALLOW, 1, CREATE | CREATE_UNNAMED},
    {"openat", ALLOW, 2, CREATE | CREATE_UNNAMED},

    /* Packages ask for these bits, and one that is refused leaves dpkg unable to go on. */
    {"chmod fchmod", PRETEND, 1, SETUID, SETUID},
    {"chmod fchmod", PRETEND, 1, SETGID, SETGID},
    {"fchmodat", PRETEND, 2, SETUID, SETUID},
    {"fchmodat", PRETEND, 2, SETGID, SETGID},

    /* With namespaces of its own, a guest could have an overlay copy a setuid file for it. */
    {"clone unshare", ALLOW, 0, NEW_NAMESPACES},

    /* Other families either load rarely used modules or, like vsock, ignore the namespace. */
    {"socket socketpair", ALLOW, 0, ALL_BITS, FAMILY_UNIX},
    {"socket", ALLOW, 0, ALL_BITS, FAMILY_INET},
    {"socket", ALLOW, 0, ALL_BITS, FAMILY_INET6},
    {"socket", ALLOW, 0, ALL_BITS, FAMILY_NETLINK},
    {"personality", ALLOW, 0, ~(uint32_t)PERSONA_FLAGS},
    {"personality", ALLOW, 0, ALL_BITS, ALL_BITS},

    /* Their callers fall back to the calls above, but only on this error, and Docker 20 knows no
     * `defaultErrnoRet`. All but fchmodat2 keep their flags and modes where no filter can see. */
    {"clone3 fchmodat2 io_uring_setup openat2", LINUX_ENOSYS},
};

/* dpkg makes each file with mode 0, which a setuid one would then keep. A new version of sudo would
 * not be setuid, so the installed one stays. */
const char seccomp_guest_script[] =
    "if [ -d /etc/dpkg/dpkg.cfg.d ] && [ -d /etc/apt/preferences.d ]; then\n"
    "  echo 'post-invoke=find /opt /usr /var -xdev -perm 0 -exec chmod 755 {} + || :' \\\n"
    "    >/etc/dpkg/dpkg.cfg.d/brig\n"
    "  printf 'Package: sudo\\nPin: release a=now\\nPin-Priority: 1001\\n' \\\n"
    "    >/etc/apt/preferences.d/brig\n"
    "fi\n";

static void add_rule(struct json *list, const struct rule *rule)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, rule->calls, " ");
    struct json *entry = json_push(list, json_new(JSON_OBJECT));
    json_set(entry, "names", json_new_strings(&names));
    json_set_string(entry, "action", rule->outcome == ALLOW ? "SCMP_ACT_ALLOW" : "SCMP_ACT_ERRNO");
    if (rule->outcome != ALLOW)
        json_set_int(entry, "errnoRet", rule->outcome);
    if (!rule->mask)
        return;

    struct json *test = json_push(json_ensure(entry, "args", JSON_ARRAY), json_new(JSON_OBJECT));
    json_set_int(test, "index", rule->argument);
    json_set_string(test, "op", "SCMP_CMP_MASKED_EQ");
    json_set_int(test, "value", rule->mask);
    json_set_int(test, "valueTwo", rule->value);
}

void seccomp_write_profile(struct buffer *out)
{
    AUTO_JSON struct json *profile = json_new(JSON_OBJECT);
    json_set_string(profile, "defaultAction", "SCMP_ACT_ERRNO");
    json_set_int(profile, "defaultErrnoRet", LINUX_ENOSYS);
    struct json *list = json_ensure(profile, "syscalls", JSON_ARRAY);
    for (size_t i = 0; i < ARRAY_COUNT(rules); i++)
        add_rule(list, &rules[i]);
    json_write_line(profile, out);
}
