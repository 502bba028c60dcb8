/* A brig-broker, and the messages that it has yet to take; see daemon/lib/http/broker_channel.h.
 * Nothing here waits, so a broker that is slow holds up only what is meant for it. */
#pragma once

#include "daemon/helpers/shim/net/state.h"
#include "daemon/lib/http/broker_channel.h"

/* `ca_bundle` is what the broker verifies servers by; NULL for OpenSSL's default. */
struct broker_process *broker_process_new(struct net *net, const char *ca_bundle);

/* Starts one, unless one is running. */
bool broker_process_start(struct broker_process *broker, struct error *error);

/* Takes over a message about a secret, for broker_process_flush to send. With no broker running,
 * it is dropped. */
void broker_process_add_secret(struct broker_process *broker, struct json *message);

/* Calls back exactly once, perhaps before it returns: when the guest trusts the broker and all
 * earlier messages have been sent. A broker that fails or takes too long is ended first, and so
 * drops every secret. */
void broker_process_flush(struct broker_process *broker, net_callback *callback, void *context);

/* The arguments stay the caller's. False with no broker, or no room for the connection to wait. */
bool broker_process_send_connection(struct broker_process *broker, const struct json *message,
                                    const int fds[BROKER_SOCKET_COUNT]);
