#include "daemon/driver/engine/pause.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/text.h"

#include <poll.h>

#define SAID_MAX (64 * KIB)
#define PAUSED "paused"

enum {
    UNPAUSE_TIMEOUT_MS = 60 * 1000
};

/* Takes the engine and the container. It says PAUSED or what went wrong, and closes its output.
 * Then it waits for its input to end, which that does even if brigd is killed. */
static const char script[] =
    "trap '' PIPE\n"
    "said=$(\"$0\" pause \"$1\" 2>&1 </dev/null) || { echo \"$said\"; exit; }\n"
    "echo " PAUSED "; exec >/dev/null\n"
    "read -r _\n"
    "exec \"$0\" unpause \"$1\"\n";

static bool await_pause(const struct runtime_cli *cli, int fd, struct error *error)
{
    AUTO_BUFFER struct buffer said = {0};

    if (!fd_wait(fd, POLLIN, clock_now_ms() + cli->timeout_ms, error) ||
        !fd_read_all(fd, SAID_MAX, &said, error))
        return false;

    AUTO_FREE char *verdict = text_trim(buffer_steal(&said));
    return text_equal(verdict, PAUSED) ||
           error_set(error, ERROR_FAILED, "%s cannot pause it: %s", cli->kind->name, verdict);
}

bool pause_begin(const struct runtime_cli *cli, struct freeze *freeze, struct error *error)
{
    int input[2], output[2];

    if (!fd_pipe(input, error))
        return false;
    AUTO_CLOSE int their_input = input[0];
    AUTO_CLOSE int hold = input[1];
    if (!fd_pipe(output, error))
        return false;
    AUTO_CLOSE int answer = output[0];
    AUTO_CLOSE int their_output = output[1];

    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", script, cli->program, json_get_string(cli->record, "id"));
    pid_t pid = child_start(&(struct child_spec){&argv, &cli->env},
                            (const int[]){their_input, their_output, -1}, error);
    if (pid < 0)
        return false;
    fd_close(&their_output);

    *freeze = (struct freeze){fd_steal(&hold), pid};
    if (await_pause(cli, answer, error))
        return true;

    AUTO_ERROR struct error ignored = {0};
    pause_end(cli->handle, freeze, &ignored);
    return false;
}

bool pause_end(const struct sandbox_handle *handle, struct freeze *freeze, struct error *error)
{
    int status = 0;

    fd_close(&freeze->fd);
    return child_wait(freeze->helper, clock_now_ms() + UNPAUSE_TIMEOUT_MS, &status, error) &&
           (status == 0 || error_set(error, ERROR_FAILED, "`%s unpause` ended with status %d",
                                     handle->driver->name, status));
}
