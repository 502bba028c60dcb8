#include "daemon/helpers/guest/job.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    INIT_PID = 1,
    STATUS_SIGNAL_BASE = 128,
};

int job_exit_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                  : STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}

/* SIGSTOP is from a debugger, or from the shim as it pauses the guest, and they will undo it. */
static void look_at(pid_t job)
{
    int status;

    if (waitpid(job, &status, WNOHANG | WUNTRACED) != job)
        return;
    if (!WIFSTOPPED(status))
        _exit(job_exit_status(status));
    if (WSTOPSIG(status) != SIGSTOP)
        kill(INIT_PID, JOB_SIGNAL);
}

static _Noreturn void lead(pid_t job)
{
    sigset_t awaited;
    siginfo_t info;

    close_range(STDERR_FILENO + 1, ~0U, 0);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, JOB_SIGNAL);
    for (;;) {
        int number = sigwaitinfo(&awaited, &info);

        if (number == SIGCHLD)
            look_at(job);
        else if (number == JOB_SIGNAL)
            kill(-job, info.si_value.sival_int);
    }
}

bool job_start(void)
{
    pid_t job = fork();

    /* Both make the group, so that it is there whichever runs first. */
    if (job > 0) {
        setpgid(job, job);
        lead(job);
    }
    return job == 0 && setpgid(0, 0) == 0 && tcsetpgrp(STDIN_FILENO, getpid()) == 0;
}

void job_signal(pid_t leader, int number)
{
    sigqueue(leader, JOB_SIGNAL, (union sigval){.sival_int = number});
}
