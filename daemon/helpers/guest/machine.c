#include "daemon/helpers/guest/machine.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/guest/interfaces.h"
#include "daemon/lib/contract/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#define NEW_ROOT "/guest"

enum {
    PORT_TIMEOUT_MS = 60000,
    PORT_RETRY_MS = 2,
    OPEN_FILES_MAX = 1048576,
};

static const struct filesystem {
    const char *type, *path;
    unsigned long flags;
    const char *options;
} filesystems[] = {
    {"proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC},
    {"sysfs", "/sys", MS_NOSUID | MS_NODEV | MS_NOEXEC},
    {"devtmpfs", "/dev", MS_NOSUID},
    {"devpts", "/dev/pts", MS_NOSUID | MS_NOEXEC, "gid=5,mode=620,ptmxmode=666"},
    {"tmpfs", "/dev/shm", MS_NOSUID | MS_NODEV},
};

static const struct {
    const char *path, *target;
} device_links[] = {
    {"/dev/fd", "/proc/self/fd"},
    {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
};

static bool load_modules(const char *dir, struct error *error)
{
    AUTO_STRLIST struct strlist names = {0};

    if (!file_list(AT_FDCWD, dir, &names, error))
        return error_forgive(error, ERROR_NOT_FOUND);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir, names.items[i]);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

        if (fd < 0 || (syscall(SYS_finit_module, fd, "", 0) < 0 && errno != EEXIST))
            return error_errno(error, "cannot load %s", path);
        unlink(path);
    }
    return true;
}

static bool enter_root(struct error *error)
{
    mkdir(NEW_ROOT, 0755);
    if (mount(GUEST_ROOT_TAG, NEW_ROOT, "virtiofs", 0, NULL) < 0)
        return error_errno(error, "cannot mount the root by virtiofs");
    if (chdir(NEW_ROOT) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0)
        return error_errno(error, "cannot enter the root");
    mount(GUEST_CACHED_TAG, GUEST_CACHED_DIR, "virtiofs", 0, NULL); /* if the shim offers it */

    for (size_t i = 0; i < ARRAY_COUNT(filesystems); i++) {
        const struct filesystem *each = &filesystems[i];

        mkdir(each->path, 0755);
        if (mount(each->type, each->path, each->type, each->flags, each->options) < 0)
            return error_errno(error, "cannot mount %s", each->path);
    }
    for (size_t i = 0; i < ARRAY_COUNT(device_links); i++)
        if (symlink(device_links[i].target, device_links[i].path) < 0)
            return error_errno(error, "cannot make %s", device_links[i].path);
    return true;
}

static int try_port(struct error *error)
{
    AUTO_STRLIST struct strlist names = {0};

    if (!file_list(AT_FDCWD, "/sys/class/virtio-ports", &names, error) || names.count == 0)
        return -1;

    AUTO_FREE char *path = path_join("/dev", names.items[0]);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    struct pollfd port = {.fd = fd};
    return fd >= 0 && poll(&port, 1, 0) == 0 ? fd_steal(&fd) : -1;
}

/* The port appears a moment after its driver, and is hung up until the host's end is announced. */
static int open_channel(struct error *error)
{
    int64_t deadline_ms = clock_now_ms() + PORT_TIMEOUT_MS;
    int fd;

    while ((fd = try_port(error)) < 0 && clock_left_ms(deadline_ms) > 0)
        clock_sleep_ms(PORT_RETRY_MS);
    if (fd < 0)
        error_set(error, ERROR_TIMEOUT, "the kernel has no virtio port to the host");
    return fd;
}

/* The shim quotes the console if a boot hangs. */
static void announce(const char *step)
{
    dprintf(STDERR_FILENO, "brig: %s\n", step);
}

int machine_boot(struct error *error)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){OPEN_FILES_MAX, OPEN_FILES_MAX});
    announce("loading modules");
    if (!load_modules(GUEST_MODULE_DIR, error) || !load_modules(GUEST_DOCKER_MODULE_DIR, error))
        return -1;
    announce("mounting the root");
    if (!enter_root(error) || !interfaces_set_up(error))
        return -1;
    announce("connecting to the host");
    return open_channel(error);
}

/* QEMU is told to exit instead of rebooting. */
void machine_halt(void)
{
    tcdrain(STDERR_FILENO);
    sync();
    reboot(RB_AUTOBOOT);
}
