/* A sandbox's status file, which tells brigd all it needs without a word from the shim. Who is
 * alive shows in record locks, which the kernel drops with their process and which name it. */
#pragma once

#include "common/error.h"

#include <stdint.h>
#include <sys/types.h>

enum status_lock {
    STATUS_SHIM,       /* held for as long as the shim lives */
    STATUS_SERVING,    /* held by the shim while commands can run */
    STATUS_SUPERVISOR, /* held by the process whose death ends every one of the guest's */
};

enum status_figure {
    STATUS_VERSION,
    STATUS_ATTACHED,
    STATUS_DISK_BYTES,
    STATUS_LAST_SHIM, /* process ids, which stay when the locks have gone */
    STATUS_LAST_SUPERVISOR,
    STATUS_FIGURE_COUNT
};

/* ERROR_NOT_FOUND, without `create`, for a sandbox that has never run. A process that holds a lock
 * must have no other descriptor of the file. */
int status_open(const char *dir, bool create, struct error *error);

/* ERROR_EXISTS when another process holds it. */
bool status_take(int fd, enum status_lock lock, struct error *error);
void status_release(int fd, enum status_lock lock);

/* Gives the holder, or 0 for none. It is -1 for one in a process namespace that is out of sight. */
bool status_holder(int fd, enum status_lock lock, pid_t *holder, struct error *error);

/* A figure that is not known is -1, as all of another SHIM_VERSION's are. */
int64_t status_get(int fd, enum status_figure figure);
void status_set(int fd, enum status_figure figure, int64_t value);
