#include "daemon/helpers/guest/process.h"

#include "common/env.h"
#include "common/text.h"
#include "daemon/helpers/guest/job.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#define FALLBACK_TERMINAL "xterm-256color"
#define LOCALE_DIR "/usr/lib/locale/"
#define COMMAND_OOM_SCORE "500"

static bool terminal_is_known(const char *name, const char *home)
{
    AUTO_FREE char *own = text_printf("%s/.terminfo", home ? home : "");
    const char *const dirs[] = {"/lib/terminfo", "/usr/share/terminfo", "/etc/terminfo", own};

    for (size_t i = 0; i < ARRAY_COUNT(dirs); i++) {
        AUTO_FREE char *path = text_printf("%s/%c/%s", dirs[i], name[0], name);

        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static void make_env(const struct process_defaults *defaults, const struct frame_run *run,
                     const struct strlist *strings, struct strlist *env)
{
    AUTO_STRLIST struct strlist given = {0};

    strlist_extend(env, &defaults->env);
    if (run->as_root && defaults->setup.user != 0) {
        env_set(env, "HOME", "/root");
        env_set(env, "USER", "root");
        env_set(env, "LOGNAME", "root");
    }
    strlist_add_array(&given, (const char *const *)strings->items + 1 + run->argument_count);
    env_merge(env, &given);

    const char *terminal = env_get(env, "TERM");
    if (terminal ? !terminal_is_known(terminal, env_get(env, "HOME")) : run->terminal)
        env_set(env, "TERM", FALLBACK_TERMINAL);
}

/* Few images have the caller's locale, and without it programs complain and fall back to ASCII.
 * The C library's own UTF-8 locale stands in until the real one is generated. */
static void provide_locales(const struct strlist *env)
{
    for (size_t i = 0; i < env->count; i++) {
        const char *entry = env->items[i];
        const char *name = strchr(entry, '=');

        if (!name++ || !(text_after(entry, "LANG=") || text_after(entry, "LC_")) ||
            text_after(name, "C.") || strchr(name, '/') ||
            !(text_ends_with(name, ".UTF-8") || text_ends_with(name, ".utf8")))
            continue;

        AUTO_FREE char *path = text_printf(LOCALE_DIR "%s", name);
        if (access(path, F_OK) < 0 && access(LOCALE_DIR "C.utf8", F_OK) == 0 &&
            symlink("C.utf8", path) < 0)
            return;
    }
}

static bool start_session(const int stdio[3], bool terminal, uid_t user)
{
    for (int fd = 0; fd < 3; fd++) {
        /* The user must own them to open them again, as /dev/stdout. */
        if (dup2(stdio[fd], fd) < 0 || fchown(fd, user, (gid_t)-1) < 0)
            return false;
    }
    return setsid() >= 0 && (!terminal || (ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0 && job_start()));
}

/* When memory runs out, a command should go before init does. */
static void raise_oom_score(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    if (fd >= 0)
        dprintf(fd, COMMAND_OOM_SCORE);
}

static bool take_identity(uid_t user, bool may_escalate)
{
    gid_t group = user;

    return setgroups(1, &group) == 0 && setgid(group) == 0 && setuid(user) == 0 &&
           (may_escalate || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
}

static _Noreturn void fail(int status, const char *subject, const char *reason)
{
    dprintf(STDERR_FILENO, "brig: %s: %s\n", text_printable(subject), reason);
    _exit(status);
}

static _Noreturn void become_command(const struct process_defaults *defaults,
                                     const struct frame_run *run, const struct strlist *strings,
                                     const int stdio[3])
{
    uid_t user = run->as_root ? 0 : defaults->setup.user;
    const char *directory = strings->items[0];
    char **argv = strings->items + 1;
    struct strlist env = {0};
    sigset_t none;

    if (!start_session(stdio, run->terminal, user))
        fail(PROCESS_NOT_STARTED, "cannot start a session", strerror(errno));
    make_env(defaults, run, strings, &env);
    provide_locales(&env);
    raise_oom_score();
    if (!take_identity(user, defaults->setup.may_escalate))
        fail(PROCESS_NOT_STARTED, "cannot become the guest's user", strerror(errno));
    if (chdir(*directory ? directory : env_get(&defaults->env, "HOME")) < 0)
        fail(PROCESS_NOT_STARTED, directory, strerror(errno));

    signal(SIGPIPE, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    argv[run->argument_count] = NULL;
    environ = env.items;
    execvp(argv[0], argv);
    if (errno == ENOENT || errno == ENOTDIR)
        fail(PROCESS_NOT_FOUND, argv[0], "command not found in the sandbox");
    fail(PROCESS_NOT_RUNNABLE, argv[0], strerror(errno));
}

pid_t process_start(const struct process_defaults *defaults, const struct frame_run *run,
                    const struct strlist *strings, const int stdio[3], struct error *error)
{
    sigset_t all, previous;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &previous);

    pid_t pid = fork();
    if (pid == 0)
        become_command(defaults, run, strings, stdio);
    if (pid < 0)
        error_errno(error, "the sandbox cannot start another process");
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return pid;
}
