/* Copies between one of the caller's standard descriptors and a pipe to the shim.
 *
 * The caller's descriptors are shared with other programs and so must stay blocking. Each therefore
 * gets a thread, and none can hold up another or a signal. */
#pragma once

#include "common/error.h"

#include <pthread.h>

struct relay {
    int standard_fd; /* 0 is read; 1 and 2 are written, and filtered if they are terminals */
    int pipe_fd;     /* the relay closes it when it ends */
    pthread_t thread;
    struct error error;
};

/* Makes the pipe, and returns the end that is for the shim. */
int relay_open(struct relay *relay, int standard_fd, struct error *error);

bool relay_start(struct relay *relay, struct error *error);

/* Waits for the end of the output. Its reader's going away is not a failure. */
bool relay_finish(struct relay *relay, struct error *error);
