/* The certificate authority that one sandbox trusts. Its key is made here, is never written down,
 * and ends with the process. Safe to use from any thread. */
#pragma once

#include "daemon/lib/net_rule.h"

#include <openssl/ssl.h>

struct authority *authority_new(const char *sandbox, struct error *error);
void authority_free(struct authority *authority);

/* Its certificate, as a new string. */
char *authority_pem(const struct authority *authority);

/* A new TLS server that answers as `host`; NULL on failure. */
SSL *authority_impersonate(struct authority *authority, const struct host *host);
