/* The brig-attach processes that are connected to the shim, each for one command. */
#pragma once

#include "daemon/lib/channel/frame.h"

#include <sys/queue.h>

struct shim;

struct clients {
    LIST_HEAD(, client) list; /* the newest first */
    int running;
};

/* Takes over a non-blocking connection. */
void clients_add(struct shim *shim, int fd);

/* Call it when a freeze or a pass of the mirror has ended, for the clients that wait for that. */
void clients_resume(struct shim *shim);

/* Each serves a frame from the guest, and returns false if it is malformed. */
bool clients_on_exit(struct shim *shim, const struct frame *frame);
bool clients_on_suspend(struct shim *shim, const struct frame *frame);
bool clients_on_link(struct shim *shim, const struct frame *frame);
