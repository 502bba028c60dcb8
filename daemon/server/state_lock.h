/* Becoming the one daemon of a state directory. */
#pragma once

#include "proto/locations.h"

/* Takes the directory's lock, which `lock_fd` then holds, and returns the listening socket. It
 * waits for a daemon that is on its way out; one that is serving is ERROR_EXISTS. */
int state_lock_take(const struct locations *locations, int *lock_fd, struct error *error);

/* False once the state directory has been deleted from under the daemon. */
bool state_lock_is_intact(int lock_fd);
