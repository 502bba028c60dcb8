/* The guest's name server. It answers an allowed name with an address that stands for it, and says
 * that any other does not exist, without asking anyone. No byte of the guest's query is passed on:
 * what the host looks up is the name that was judged. */
#pragma once

#include "daemon/helpers/shim/net/state.h"

/* Serves the namespace's UDP sockets. */
struct dns *dns_new(struct net *net);

/* Serves a TCP connection that net_admit_connection has counted, and takes it over. */
void dns_serve_stream(struct dns *dns, int fd);
