#include "daemon/helpers/bridge/dialog.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/program.h"
#include "common/text.h"

#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These programs exit with 1 both for "no" and for "cannot open the display", and one that was
 * written to supply a passphrase exits with 0 and asks nobody. Only the time tells them apart. */
enum {
    HUMAN_ANSWER_MIN_MS = 500
};

static bool add_program(struct strlist *argv, const char *name, const struct strlist *env)
{
    AUTO_ERROR struct error absent = {0};
    char *program = program_find(name, name, env, &absent);

    if (program)
        strlist_take(argv, program);
    return program != NULL;
}

static bool make_argv(struct strlist *argv, const char *text, const struct strlist *env)
{
    const char *askpass = env_get(env, "SSH_ASKPASS");

    if (!env_get(env, "DISPLAY") && !env_get(env, "WAYLAND_DISPLAY"))
        return false;
    if (!askpass && add_program(argv, "zenity", env))
        STRLIST_ADD(argv, "--question", "--title=brig", "--no-markup", "--default-cancel",
                    "--text");
    else if (!add_program(argv, askpass ? askpass : "ssh-askpass", env))
        return false;
    strlist_add(argv, text);
    return true;
}

struct dialog dialog_open(const char *text, const struct strlist *env)
{
    struct dialog dialog = {.exit_fd = -1, .output_fd = -1, .opened_ms = clock_now_ms()};
    AUTO_ERROR struct error ignored = {0}; /* there are other ways to answer */
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist own_env = {0};
    int output[2];

    if (!make_argv(&argv, text, env) || !fd_pipe(output, &ignored))
        return dialog;

    AUTO_CLOSE int writer = output[1];
    dialog.output_fd = output[0];
    fd_set_nonblocking(dialog.output_fd, true, &ignored);
    strlist_extend(&own_env, env);
    env_set(&own_env, "SSH_ASKPASS_PROMPT", "confirm");

    pid_t pid = child_start(&(struct child_spec){&argv, &own_env, "/"},
                            (const int[]){-1, writer, -1}, &ignored);
    if (pid > 0) {
        dialog.pid = pid;
        dialog.exit_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    }
    return dialog;
}

/* Ends it if it is still there, and returns its status or -1. */
static int reap(struct dialog *dialog)
{
    AUTO_ERROR struct error ignored = {0};
    int status;
    bool ended = dialog->pid > 0 && child_wait(dialog->pid, clock_now_ms(), &status, &ignored);

    dialog->pid = 0;
    return ended ? status : -1;
}

/* As ssh-agent judges a confirmation: success, with nothing typed or with "yes". */
enum dialog_answer dialog_answer(struct dialog *dialog)
{
    char typed[sizeof "yes\r\n" + 1] = "";
    int status = reap(dialog);

    if (clock_now_ms() - dialog->opened_ms < HUMAN_ANSWER_MIN_MS || status < 0 || status > 1)
        return DIALOG_FAILED;
    if (read(dialog->output_fd, typed, sizeof typed - 1) > 0)
        text_trim(typed);
    return status == 0 && (!typed[0] || strcasecmp(typed, "yes") == 0) ? DIALOG_YES : DIALOG_NO;
}

void dialog_close(struct dialog *dialog)
{
    reap(dialog);
    fd_close(&dialog->exit_fd);
    fd_close(&dialog->output_fd);
}
