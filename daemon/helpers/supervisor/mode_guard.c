#include "daemon/helpers/supervisor/mode_guard.h"

#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/supervisor/mode_call.h"
#include "daemon/lib/seccomp_filter.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define SET_ID (S_ISUID | S_ISGID)
#define CREATING (O_CREAT | (O_TMPFILE & ~O_DIRECTORY))
#define STATUS_FILE_MAX (1 * MIB)

#define ASK_FOR(call, mode) ON_ARGUMENT(call, mode, BPF_JSET, SET_ID, SECCOMP_RET_USER_NOTIF)
#define REFUSE(call, mode) ON_ARGUMENT(call, mode, BPF_JSET, SET_ID, FAIL_WITH(EPERM))
#define REFUSE_OPEN(call, flags)                                                                 \
    IF(BPF_JEQ, call, 6), LOAD(args[flags]), IF(BPF_JSET, CREATING, 3), LOAD(args[(flags) + 1]), \
        IF(BPF_JSET, SET_ID, 1), RETURN(FAIL_WITH(EPERM)), RETURN(SECCOMP_RET_ALLOW)

static const struct sock_filter filter[] = {
    FILTER_START,
    ASK_FOR(SYS_fchmod, 1),
    ASK_FOR(SYS_fchmodat, 2),
    REFUSE_OPEN(SYS_openat, 2),
    REFUSE(SYS_mknodat, 2),
#ifdef __x86_64__
    ASK_FOR(SYS_chmod, 1),
    REFUSE_OPEN(SYS_open, 1),
    REFUSE(SYS_creat, 1),
    REFUSE(SYS_mknod, 1),
#endif
    /* Callers of these fall back to the calls above. The last two keep their modes in memory. */
    ON_ARGUMENT(CALL_FCHMODAT2, 2, BPF_JSET, SET_ID, FAIL_WITH(ENOSYS)),
    ON_CALL(SYS_openat2, FAIL_WITH(ENOSYS)),
    ON_CALL(SYS_io_uring_setup, FAIL_WITH(ENOSYS)),
    RETURN(SECCOMP_RET_ALLOW),
};

int mode_guard_install(struct error *error)
{
    struct sock_fprog program = {ARRAY_COUNT(filter), (struct sock_filter *)filter};
    int fd =
        (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                     SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);

    if (fd < 0)
        error_errno(error, "cannot install the seccomp filter for setuid bits");
    return fd;
}

/* The functions below run in a child that exits next, and report through errno. */

static bool read_path(int process_fd, struct mode_call *call)
{
    AUTO_CLOSE int memory = openat(process_fd, "mem", O_RDONLY | O_CLOEXEC);
    ssize_t length = pread(memory, call->path, sizeof call->path, (off_t)call->path_address);

    errno = mode_call_check_path(call, length);
    return errno == 0;
}

/* CAP_SYS_PTRACE stays, since virtiofsd names files by way of its own /proc/self/fd. */
static bool take_rights(int process_fd)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer status = {0};
    AUTO_CLOSE int fd = openat(process_fd, "status", O_RDONLY | O_CLOEXEC);
    struct mode_caller caller;

    if (fd < 0 || !fd_read_all(fd, STATUS_FILE_MAX, &status, &error))
        return false;
    errno = EPERM;
    if (!mode_call_parse_caller(buffer_text(&status), &caller))
        return false;

    uint32_t held = caller.capabilities | CAP_TO_MASK(CAP_SYS_PTRACE);
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{held, held, 0}};

    setfsgid(caller.group);
    setfsuid(caller.user);
    return (gid_t)setfsgid(-1) == caller.group && (uid_t)setfsuid(-1) == caller.user &&
           setgroups(0, NULL) == 0 && syscall(SYS_capset, &header, sets) == 0;
}

/* Only the guest's root is an overlay without `nosuid`. On a directory the bits are harmless. */
static bool may_keep_bits(int fd)
{
    struct stat status;
    struct statfs filesystem;

    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == OVERLAYFS_SUPER_MAGIC &&
           !(filesystem.f_flags & ST_NOSUID);
}

/* The file is held open between the check and the change, so it cannot be swapped. */
static bool perform(int listener_fd, const struct seccomp_notif *request, int guest_namespace_fd)
{
    struct mode_call call = mode_call_decode(&request->data);
    AUTO_FREE char *process = text_printf("/proc/%u", request->pid);
    AUTO_CLOSE int process_fd = open(process, O_PATH | O_CLOEXEC);

    if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) < 0 ||
        (request->data.nr != SYS_fchmod && !read_path(process_fd, &call)))
        return false;

    AUTO_FREE char *start = call.fd == AT_FDCWD ? text_copy("cwd") : text_printf("fd/%d", call.fd);
    AUTO_CLOSE int start_fd = openat(process_fd, start, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int root_fd = openat(process_fd, "root", O_PATH | O_CLOEXEC);
    AUTO_CLOSE int own_fds = open("/proc/self/fd", O_PATH | O_CLOEXEC);
    if (fchdir(root_fd) < 0 || chroot(".") < 0 || setns(guest_namespace_fd, CLONE_NEWUSER) < 0 ||
        !take_rights(process_fd))
        return false;

    AUTO_CLOSE int file = call.path[0] ? openat(start_fd, call.path, O_PATH) : dup(start_fd);
    AUTO_FREE char *name = text_printf("%d", file);
    return file >= 0 &&
           fchmodat(own_fds, name, may_keep_bits(file) ? call.mode : call.mode & ~SET_ID, 0) == 0;
}

void mode_guard_serve(int listener_fd, int guest_namespace_fd)
{
    struct seccomp_notif request = {0};
    int status = 0;

    if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
        return;

    pid_t pid = fork();
    if (pid == 0)
        _exit(perform(listener_fd, &request, guest_namespace_fd) ? 0 : errno ? errno : EPERM);

    bool answered = pid > 0 && waitpid(pid, &status, 0) == pid && WIFEXITED(status);
    struct seccomp_notif_resp response = {
        .id = request.id,
        .error = answered ? -WEXITSTATUS(status) : -EAGAIN,
    };
    ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
