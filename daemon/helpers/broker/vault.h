/* The secrets, and the placeholders that stand for them. Safe to use from any thread. */
#pragma once

#include "common/json.h"
#include "daemon/lib/net_rule.h"

struct vault *vault_new(void);
void vault_free(struct vault *vault);

/* Takes a secret's message: see daemon/lib/http/broker_channel.h. */
bool vault_set(struct vault *vault, const struct json *message, struct error *error);

/* Appends a header's value, with each placeholder that is bound to this host as its secret. That is
 * done only in headers whose name speaks of a credential: servers quote others back in errors. */
void vault_add_header_value(struct vault *vault, const struct host *host, uint16_t port,
                            const char *name, const char *value, struct buffer *out);
