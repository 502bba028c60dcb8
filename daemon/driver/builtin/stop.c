#include "common/child.h"
#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/driver/builtin/steps.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/guest_files.h"
#include "daemon/lib/shim_status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    GUEST_TIMEOUT_MS = 5000,       /* the shim itself gives the guest less */
    FILES_TIMEOUT_MS = 10 * 60000, /* for a walk over the workspace or the layer */
    KILL_TIMEOUT_MS = 20000,
    FIRST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 20000,
};

/* The holder is looked up again once it is pinned, in case its id has gone to another process. */
static void signal_holder(int status_fd, enum status_lock lock, int number)
{
    AUTO_ERROR struct error ignored = {0};
    pid_t holder = 0, again = 0;

    if (!status_holder(status_fd, lock, &holder, &ignored) || holder <= 0)
        return;

    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, holder, 0);
    if (status_holder(status_fd, lock, &again, &ignored) && again == holder)
        syscall(SYS_pidfd_send_signal, process, number, NULL, 0);
}

/* A process drops its locks before its mounts, whose teardown may flush a whole disk. So this is
 * over sooner than a wait for the process would be. */
static bool await_release(int status_fd, enum status_lock lock, int timeout_ms, struct error *error)
{
    int64_t deadline_ms = clock_now_ms() + timeout_ms;
    pid_t holder;

    for (long pause_us = FIRST_PAUSE_US; status_holder(status_fd, lock, &holder, error);) {
        if (holder == 0)
            return true;
        if (clock_left_ms(deadline_ms) == 0)
            return error_set(error, ERROR_TIMEOUT, "the sandbox's process %d does not end", holder);
        nanosleep(&(struct timespec){.tv_nsec = pause_us * 1000}, NULL);
        if (pause_us < LONGEST_PAUSE_US)
            pause_us += pause_us / 8;
    }
    return false;
}

static bool end_processes(int status_fd, struct error *error)
{
    signal_holder(status_fd, STATUS_SHIM, SIGTERM);
    signal_holder(status_fd, STATUS_SHIM, SIGCONT);
    if (await_release(status_fd, STATUS_SUPERVISOR, GUEST_TIMEOUT_MS, error) &&
        await_release(status_fd, STATUS_SHIM, FILES_TIMEOUT_MS, error))
        return true;
    if (!error_forgive(error, ERROR_TIMEOUT))
        return false;

    signal_holder(status_fd, STATUS_SUPERVISOR, SIGKILL);
    signal_holder(status_fd, STATUS_SHIM, SIGKILL);
    return await_release(status_fd, STATUS_SUPERVISOR, KILL_TIMEOUT_MS, error) &&
           await_release(status_fd, STATUS_SHIM, KILL_TIMEOUT_MS, error);
}

static bool tidy(const struct sandbox_handle *handle, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_FREE char *shim = path_find_helper("brig-shim", error);

    if (!shim)
        return false;
    STRLIST_ADD(&argv, shim, "tidy", handle->dir);
    return child_check(&(struct child_spec){.argv = &argv, .timeout_ms = FILES_TIMEOUT_MS}, NULL,
                       error);
}

static bool has(const struct sandbox_handle *handle, const char *name)
{
    AUTO_FREE char *path = path_join(handle->dir, name);

    return access(path, F_OK) == 0;
}

static void report_unsaved(const struct sandbox_handle *handle, const struct progress *progress)
{
    AUTO_FREE char *path = path_join(handle->dir, SHIM_UNSAVED);
    AUTO_ERROR struct error none = {0};
    AUTO_BUFFER struct buffer causes = {0};

    if (!file_read(path, MIB, &causes, &none))
        return;
    progress_say(progress, PROGRESS_WARNING,
                 "%s has stopped, and its last change to a file did not reach its workspace: %s",
                 handle->name, causes.length ? buffer_text(&causes) : "the disk may be full");
    unlink(path);
}

bool builtin_stop(const struct sandbox_handle *handle, const struct progress *progress,
                  struct error *error)
{
    AUTO_ERROR struct error untidy = {0};

    AUTO_CLOSE int status_fd = status_open(handle->dir, false, error);

    if (status_fd < 0)
        return error_forgive(error, ERROR_NOT_FOUND);
    if (!end_processes(status_fd, error))
        return false;

    report_unsaved(handle, progress);
    if ((has(handle, SHIM_SHARES) || has(handle, SHIM_CGROUPS)) && !tidy(handle, &untidy))
        progress_say(progress, PROGRESS_WARNING, "files that sudo made in %s may not be yours: %s",
                     handle->name, untidy.message);
    return true;
}

/* The id may be another process's by now. One of ours that is exiting has a name and no program. */
static bool await_exit(pid_t pid, struct error *error)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO_FREE char *name_path = text_printf("/proc/%d/comm", pid);
    AUTO_FREE char *program_path = text_printf("/proc/%d/exe", pid);
    AUTO_ERROR struct error gone = {0};
    AUTO_BUFFER struct buffer name = {0};
    char first;

    if (process < 0 || !file_read(name_path, KIB, &name, &gone) ||
        !text_after(buffer_text(&name), "brig-") || readlink(program_path, &first, 1) > 0 ||
        errno != ENOENT)
        return true;
    return fd_wait(process, POLLIN, clock_now_ms() + FILES_TIMEOUT_MS, error) ||
           error_wrap(error, "the sandbox's last run is still being written to the disk");
}

bool builtin_await_unmount(const struct sandbox_handle *handle, struct error *error)
{
    AUTO_CLOSE int status_fd = status_open(handle->dir, false, error);

    if (status_fd < 0)
        return error_forgive(error, ERROR_NOT_FOUND);
    return await_exit((pid_t)status_get(status_fd, STATUS_LAST_SHIM), error) &&
           await_exit((pid_t)status_get(status_fd, STATUS_LAST_SUPERVISOR), error);
}

bool builtin_remove(const struct sandbox_handle *handle, struct error *error)
{
    static const char *const own[] = {SHIM_LAYER, SHIM_LAYERS, SHIM_BOOT_LAYER};
    AUTO_STRLIST struct strlist paths = {0};

    for (size_t i = 0; i < ARRAY_COUNT(own); i++)
        strlist_take(&paths, path_join(handle->dir, own[i]));
    return builtin_stop(handle, NULL, error) && guest_files_remove_all(&paths, error);
}
