/* Passing descriptors over a unix socket, each batch with one byte of its own. */
#pragma once

#include "common/error.h"

enum {
    DESCRIPTORS_MAX = 3
};

bool descriptors_send(int socket_fd, const int *fds, size_t count, struct error *error);

/* Fails unless exactly `count` arrive. */
bool descriptors_receive(int socket_fd, int *fds, size_t count, struct error *error);
