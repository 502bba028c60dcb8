/* Turns a request into a process: its session, user, environment and directory. */
#pragma once

#include "daemon/lib/channel/frame.h"

#include <sys/types.h>

/* Exit statuses, as a shell and env(1) have them. */
enum {
    PROCESS_NOT_STARTED = 125,
    PROCESS_NOT_RUNNABLE = 126,
    PROCESS_NOT_FOUND = 127,
};

/* From FRAME_SETUP. */
struct process_defaults {
    struct frame_setup setup;
    struct strlist env;
};

/* `strings` are those of FRAME_RUN. A process that cannot become the command says why on its own
 * stderr, and exits with one of the statuses above. With a terminal, the id is its leader's
 * (job.h). */
pid_t process_start(const struct process_defaults *defaults, const struct frame_run *run,
                    const struct strlist *strings, const int stdio[3], struct error *error);
