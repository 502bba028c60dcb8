#include "common/child.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/program.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STANDARD_FDS = 3,
    PASSED_FDS_MAX = 16,
    READ_SIZE = 64 * 1024,
    TAIL_SIZE = 4096,
    CANCEL_CHECK_MS = 100,
    LINE_SIZE_MAX = 64 * 1024, /* a longer line is handed over in pieces */
};

static int spawn(const struct child_spec *spec, const struct strlist *env, const int *fds,
                 int count, pid_t *pid)
{
    static char *const no_env[] = {NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < count; i++) {
        if (fds[i] < 0)
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    }
    if (spec->cwd)
        posix_spawn_file_actions_addchdir_np(&actions, spec->cwd);
    short flags = platform_close_from(&actions, count);
    if (!spec->foreground)
        flags |= POSIX_SPAWN_SETSID;

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, flags | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    int failure = posix_spawn(pid, spec->argv->items[0], &actions, &attributes, spec->argv->items,
                              env->items ? env->items : no_env);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

pid_t child_start(const struct child_spec *spec, const int stdio[3], struct error *error)
{
    AUTO_STRLIST struct strlist env = {0};
    if (spec->env)
        strlist_extend(&env, spec->env);
    if (!program_check(spec->argv->items[0], &env, error) || !program_clean_path(&env, error))
        return -1;

    int count = STANDARD_FDS + (int)spec->extra_fd_count;
    int failure = count > PASSED_FDS_MAX ? EMFILE : 0;

    /* Each is first copied above the targets, so that placing one cannot overwrite another. */
    int copies[PASSED_FDS_MAX];
    int copied = 0;
    for (; copied < count && failure == 0; copied++) {
        int fd = copied < STANDARD_FDS ? stdio[copied] : spec->extra_fds[copied - STANDARD_FDS];
        copies[copied] = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, count);
        if (fd >= 0 && copies[copied] < 0)
            failure = errno;
    }
    pid_t pid = -1;
    if (failure == 0)
        failure = spawn(spec, &env, copies, copied, &pid);
    for (int i = 0; i < copied; i++)
        fd_close(&copies[i]);
    if (failure == 0)
        return pid;

    /* Not error_errno: a missing program must not read as "what was asked for is not found". */
    error_set(error, ERROR_FAILED, "cannot run %s: %s", spec->argv->items[0], strerror(failure));
    return -1;
}

/* Reaps a child that has ended, or else first kills its process group. */
static int reap(pid_t pid, bool has_ended)
{
    int status = 0;
    if (!has_ended && kill(-pid, SIGKILL) < 0)
        kill(pid, SIGKILL); /* a foreground child leads no group */
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool child_wait(pid_t pid, int64_t deadline_ms, int *status, struct error *error)
{
    AUTO_CLOSE int exit_fd = platform_exit_fd(pid);
    bool has_ended = exit_fd < 0 ? error_errno(error, "cannot watch a child process")
                                 : fd_wait(exit_fd, POLLIN, deadline_ms, error);
    *status = reap(pid, has_ended);
    return has_ended;
}

/* A child whose streams are being served. The first three watches are its standard descriptors. */
enum {
    WATCH_EXIT = STANDARD_FDS,
    WATCH_COUNT
};

struct run {
    const struct child_spec *spec;
    struct child_result *result;
    struct pollfd watches[WATCH_COUNT];
    size_t input_sent;
    struct buffer unread[STANDARD_FDS]; /* of each output, what has not been passed on yet */
};

static void run_clear(struct run *run)
{
    for (int i = 0; i < WATCH_COUNT; i++)
        fd_close(&run->watches[i].fd);
    for (int i = 0; i < STANDARD_FDS; i++)
        buffer_clear(&run->unread[i]);
}

static void send_input(struct run *run)
{
    const struct buffer *input = run->spec->input;
    int *fd = &run->watches[STDIN_FILENO].fd;
    ssize_t sent = write(*fd, input->data + run->input_sent, input->length - run->input_sent);
    if (sent > 0)
        run->input_sent += (size_t)sent;
    if (run->input_sent == input->length || (sent < 0 && errno != EAGAIN && errno != EINTR))
        fd_close(fd);
}

static void keep_tail(struct buffer *tail, const char *data, size_t length)
{
    buffer_add(tail, data, length);
    if (tail->length > TAIL_SIZE)
        buffer_consume(tail, tail->length - TAIL_SIZE);
}

static void pass_lines(struct run *run, struct buffer *unread, bool is_last)
{
    size_t start = 0;
    while (start < unread->length) {
        char *line = unread->data + start;
        size_t left = unread->length - start;
        char *end = memchr(line, '\n', left);
        if (!end && !is_last && left < LINE_SIZE_MAX)
            break;
        size_t length = end ? (size_t)(end - line) + 1 : left;
        for (size_t i = 0; i < length; i++)
            if (line[i] == '\0')
                line[i] = ' ';
        keep_tail(&run->result->err, line, length);
        if (end)
            *end = '\0';
        run->spec->on_line(run->spec->context, line);
        start += length;
    }
    buffer_consume(unread, start);
}

/* Reads once from stdout or stderr. After the child's exit, an empty pipe is the end: whatever it
 * left in the background may hold the other end for ever. */
static void receive_output(struct run *run, int stream, bool has_ended)
{
    bool is_captured = stream == STDOUT_FILENO && !run->spec->on_line;
    struct buffer *into = is_captured ? &run->result->out : &run->unread[stream];
    int *fd = &run->watches[stream].fd;
    ssize_t got = read(*fd, buffer_reserve(into, READ_SIZE), READ_SIZE);
    if (got > 0)
        buffer_commit(into, (size_t)got);
    else if (got == 0 || has_ended || (errno != EAGAIN && errno != EINTR))
        fd_close(fd);

    if (run->spec->on_line) {
        pass_lines(run, into, *fd < 0);
    } else if (!is_captured) {
        keep_tail(&run->result->err, into->data, into->length);
        buffer_truncate(into, 0);
    }
}

static bool serve(struct run *run, struct error *error)
{
    const struct child_spec *spec = run->spec;
    const char *name = path_base(spec->argv->items[0]);
    size_t output_max = spec->output_max ? spec->output_max : CHILD_OUTPUT_MAX;
    int64_t deadline_ms =
        spec->timeout_ms == DEADLINE_NEVER ? DEADLINE_NEVER : clock_now_ms() + spec->timeout_ms;
    struct pollfd *watches = run->watches;

    for (;;) {
        int wait_ms = spec->is_cancelled ? CANCEL_CHECK_MS : clock_left_ms(deadline_ms);
        if (poll(watches, WATCH_COUNT, wait_ms) < 0 && errno != EINTR)
            return error_errno(error, "cannot wait for %s", name);
        bool has_ended = watches[WATCH_EXIT].revents != 0;
        if (watches[STDIN_FILENO].fd >= 0 && watches[STDIN_FILENO].revents)
            send_input(run);
        for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
            if (watches[stream].fd >= 0 && (watches[stream].revents || has_ended))
                receive_output(run, stream, has_ended);

        if (run->result->out.length > output_max)
            return error_set(error, ERROR_LIMIT, "%s printed more than %zu bytes", name,
                             output_max);
        if (has_ended && watches[STDOUT_FILENO].fd < 0 && watches[STDERR_FILENO].fd < 0)
            return true;
        if (spec->is_cancelled && spec->is_cancelled(spec->context))
            return error_set(error, ERROR_FAILED, "%s was interrupted", name);
        if (clock_left_ms(deadline_ms) == 0)
            return error_set(error, ERROR_TIMEOUT, "%s did not finish within %g seconds", name,
                             (double)spec->timeout_ms / 1000);
    }
}

static pid_t start_piped(struct run *run, struct error *error)
{
    int stdio[STANDARD_FDS] = {-1, -1, -1};
    bool has_input = run->spec->input && run->spec->input->length > 0;
    bool piped = true;
    for (int i = has_input ? STDIN_FILENO : STDOUT_FILENO; piped && i < STANDARD_FDS; i++) {
        bool is_input = i == STDIN_FILENO;
        int ends[2];
        piped = fd_pipe(ends, error);
        if (piped) {
            stdio[i] = ends[!is_input];
            run->watches[i] = (struct pollfd){ends[is_input], is_input ? POLLOUT : POLLIN, 0};
            piped = fd_set_nonblocking(ends[is_input], true, error);
        }
    }
    pid_t pid = piped ? child_start(run->spec, stdio, error) : -1;
    for (int i = 0; i < STANDARD_FDS; i++)
        fd_close(&stdio[i]);
    return pid;
}

void child_result_clear(struct child_result *result)
{
    memory_wipe(result->out.data, result->out.length);
    buffer_clear(&result->out);
    buffer_clear(&result->err);
}

bool child_run(const struct child_spec *spec, struct child_result *result, struct error *error)
{
    CLEANUP(run_clear)
    struct run run = {spec, result, .watches = {{.fd = -1}, {.fd = -1}, {.fd = -1}, {.fd = -1}}};
    pid_t pid = start_piped(&run, error);
    if (pid < 0)
        return false;
    run.watches[WATCH_EXIT] = (struct pollfd){platform_exit_fd(pid), POLLIN, 0};
    bool has_ended = run.watches[WATCH_EXIT].fd < 0
                         ? error_errno(error, "cannot watch a child process")
                         : serve(&run, error);
    result->status = reap(pid, has_ended);
    return has_ended;
}

bool child_check(const struct child_spec *spec, struct buffer *out, struct error *error)
{
    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!child_run(spec, &result, error))
        return false;
    if (result.status != 0) {
        AUTO_FREE char *said = text_trim(buffer_steal(&result.err));
        return error_set(error, ERROR_FAILED, "%s failed with status %d%s%s",
                         path_base(spec->argv->items[0]), result.status, *said ? ": " : "", said);
    }
    if (out)
        buffer_add(out, result.out.data, result.out.length);
    return true;
}
