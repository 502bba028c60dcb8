/* The commands that are running for clients of the shim. */
#pragma once

#include "daemon/helpers/guest/process.h"
#include "daemon/lib/channel/channel.h"

#include <sys/queue.h>

struct commands {
    struct channel *channel;
    struct process_defaults defaults;
    LIST_HEAD(, command) list;
};

/* Serves FRAME_RUN, FRAME_SIGNAL, FRAME_RESIZE and FRAME_HANG_UP. */
bool commands_on_frame(struct commands *commands, const struct frame *frame);

/* Takes the sender of a JOB_SIGNAL. */
void commands_on_suspend(const struct commands *commands, pid_t leader);

/* Takes a status from waitpid, for any process. */
void commands_on_exit(struct commands *commands, pid_t pid, int wait_status);

/* Ends the output of commands that exited a while ago. Returns when it is next due. */
int64_t commands_expire(struct commands *commands);
