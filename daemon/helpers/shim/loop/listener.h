/* Sockets that wait for connections. Every descriptor here is non-blocking. */
#pragma once

#include "common/error.h"
#include "daemon/lib/net_address.h"

#include <uv.h>

/* It takes the connection over, and must not free the listener. */
typedef void listener_callback(void *context, int fd);

/* Takes `fd` over. */
struct listener *listener_new(uv_loop_t *loop, int fd, listener_callback *callback, void *context);
void listener_free(struct listener *listener);
