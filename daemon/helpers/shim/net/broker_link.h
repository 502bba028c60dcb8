/* The shim's side of the credential broker. The broker is a program of its own, brig-broker, which
 * starts with the first secret: a sandbox without one never loads a TLS library, and the process
 * that reads every connection of the guest's keeps neither a secret nor the authority's key. */
#pragma once

#include "daemon/helpers/shim/net/state.h"

/* `ca_bundle` is what the broker verifies servers by; NULL for OpenSSL's default. */
struct broker_link *broker_link_new(struct net *net, const char *ca_bundle);

/* Serves "net.secrets", as net_control does. */
void broker_link_set_secrets(struct broker_link *link, const struct json *secrets,
                             struct json *reply, net_callback *callback, void *context);

/* Whether some secret is bound to this host. */
bool broker_link_covers(const struct broker_link *link, const struct host *host, uint16_t port);

/* Gives the broker a connection to a server, which stays the caller's to close. Returns a socket on
 * which the broker answers in that server's name, or -1. */
int broker_link_divert(struct broker_link *link, const struct host *host, uint16_t port,
                       int server_fd);
