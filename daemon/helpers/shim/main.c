/* brig-shim: sets a sandbox up, and stays as its only way in or out. See
 * daemon/lib/contract/shim.h. */
#include "common/clock.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/shim/shares.h"
#include "daemon/helpers/shim/shim.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/ids.h"
#include "proto/line.h"
#include "proto/reply.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUEST_MAX (16 * MIB)

enum {
    REQUEST_TIMEOUT_MS = 30000,
    OPEN_FILES_MAX = 1048576,
};

static struct json *receive_request(int fd, struct error *error)
{
    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = REQUEST_MAX};

    return line_receive(&reader, fd, clock_now_ms() + REQUEST_TIMEOUT_MS, error);
}

static bool send_reply(int fd, const struct error *failure)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_JSON struct json *reply = failure ? reply_new_failure(failure) : reply_new();

    return line_send(fd, reply, &ignored);
}

static _Noreturn void run_sandbox(int driver_fd)
{
    struct error error = {0};
    struct shim shim = {0};
    struct json *request = receive_request(driver_fd, &error);

    if (!request || !boot_parse(&shim.boot, request, &error) || !shim_start(&shim, &error)) {
        shim_stop(&shim);
        send_reply(driver_fd, &error);
        _exit(EXIT_FAILURE);
    }

    /* If brigd has died meanwhile, nothing has a record of this sandbox. */
    shim.stopping = !send_reply(driver_fd, NULL);
    close(driver_fd);
    if (!shim.stopping)
        shim_serve(&shim);
    shim_stop(&shim);
    _exit(EXIT_SUCCESS); /* other threads are still at work */
}

/* The guest inherits this, and some programs close every descriptor that they could have. */
static void raise_file_limit(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) < 0)
        return;
    files.rlim_cur = files.rlim_max < OPEN_FILES_MAX ? files.rlim_max : OPEN_FILES_MAX;
    setrlimit(RLIMIT_NOFILE, &files);
}

static bool run(const char *argument, struct error *error)
{
    if (text_equal(argument, SHIM_DELEGATED))
        cgroups_accept_delegation();
    raise_file_limit();
    signal(SIGPIPE, SIG_IGN);
    umask(022);

    int driver_fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(STDIN_FILENO);
    fd_fill_standard();

    pid_t pid = fork();
    if (pid == 0)
        run_sandbox(driver_fd);
    return pid > 0 || error_errno(error, "cannot detach");
}

static bool probe(const char *argument, struct error *error)
{
    if (text_equal(argument, SHIM_DELEGATED))
        cgroups_accept_delegation();

    AUTO_JSON struct json *controllers = cgroups_probe();
    return line_send(STDOUT_FILENO, controllers, error);
}

static bool tidy(const char *dir, struct error *error)
{
    cgroups_remove(dir);
    if (!shares_resume(dir, error) || !ids_enter(error))
        return false;
    shares_hand_back(dir);
    return true;
}

static const struct mode {
    const char *name;
    bool needs_argument;
    bool (*run)(const char *argument, struct error *error);
} modes[] = {
    {"run", false, run},
    {"probe", false, probe},
    {"tidy", true, tidy},
};

int main(int argc, char **argv)
{
    struct error error = {0};

    error_set(&error, ERROR_USAGE, "brig-shim is for brigd to run; use `brig run`");
    for (size_t i = 0; i < ARRAY_COUNT(modes); i++)
        if (argc > 1 + modes[i].needs_argument && text_equal(argv[1], modes[i].name) &&
            modes[i].run(argv[2], &error))
            _exit(EXIT_SUCCESS);
    fprintf(stderr, "%s\n", error.message);
    _exit(EXIT_FAILURE);
}
