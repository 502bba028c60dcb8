/* Job control for a command with a terminal.
 *
 * The kernel drops Ctrl-Z for a process group that has no parent elsewhere in its session. So the
 * session's leader stays behind, as a shell would: it passes signals to the command, tells init
 * when that has been suspended, and ends with its status. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* What init and a leader send each other. A leader sends it to say that its job is suspended. */
#define JOB_SIGNAL SIGRTMIN

/* For a session's leader, with every signal blocked and the terminal as its standard descriptors.
 * Returns in a child that is the foreground job, or else fails with errno. */
bool job_start(void);

/* Has a leader send a signal to its job. */
void job_signal(pid_t leader, int number);

/* A status from waitpid, as a shell would report it. */
int job_exit_status(int wait_status);
