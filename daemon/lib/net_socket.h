/* Sockets that wait for a sandbox's traffic. They are non-blocking. Linux only. */
#pragma once

#include "daemon/lib/net_port.h"

/* A UDP socket, or a TCP one that listens. */
int net_socket_bind(const struct address *address, uint16_t port, int type, struct error *error);

/* The host's end of a published port. A privileged port is ERROR_REFUSED. */
int net_socket_publish(const struct publication *publication, struct error *error);
