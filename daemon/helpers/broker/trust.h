/* How the broker knows a server: by the host's own certificate authorities. Safe to use from any
 * thread. */
#pragma once

#include "daemon/lib/net_rule.h"

#include <openssl/ssl.h>

/* `bundle` is borrowed, and is NULL for OpenSSL's default. It is not read until it is needed, since
 * that takes longer than a sandbox's whole start. */
struct trust *trust_new(const char *bundle);

/* A new TLS client whose handshake succeeds only with `host`; NULL on failure. */
SSL *trust_approach(struct trust *trust, const struct host *host);
