/* Unix sockets, at paths of any length. The descriptors are blocking unless said. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/* Listens with mode 0600, in place of whatever socket was at `path`. */
int socket_listen(const char *path, struct error *error);

/* ERROR_UNAVAILABLE when nothing listens there. */
int socket_connect(const char *path, struct error *error);

/* Whether the other end belongs to this process's effective user. */
bool socket_peer_is_self(int fd);

/* The rest is for Linux alone. */

enum {
    SOCKET_FDS_MAX = 3 /* in one message */
};

/* Two connected sockets. `type` is SOCK_STREAM or SOCK_SEQPACKET, perhaps with SOCK_NONBLOCK. */
bool socket_pair(int type, int *ours, int *theirs, struct error *error);

/* Sends one packet, with descriptors that stay the caller's. A failure leaves errno set. */
bool socket_send(int fd, const void *data, size_t length, const int *fds, size_t fd_count,
                 struct error *error);

/* Receives one packet, and returns its length or -1. Each of `fds` becomes a descriptor that came
 * with it, or -1. The socket's end is ERROR_UNAVAILABLE, and more than `size` is ERROR_LIMIT. */
ssize_t socket_receive(int fd, void *data, size_t size, int *fds, size_t fd_count,
                       struct error *error);

/* Descriptors alone, with one byte to carry them, which suits a stream too. All must arrive. */
bool socket_send_fds(int fd, const int *fds, size_t fd_count, struct error *error);
bool socket_receive_fds(int fd, int *fds, size_t fd_count, struct error *error);
