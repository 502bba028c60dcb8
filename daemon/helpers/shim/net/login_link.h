/* Links that the guest wants opened in the host's browser. Pure. */
#pragma once

#include "daemon/helpers/shim/net/policy.h"

enum {
    LOGIN_LINK_LENGTH_MAX = 8192
};

struct login_link {
    struct host host;
    uint16_t port;
    uint16_t callback_port; /* of a redirect_uri on loopback; 0 when it has none */
};

/* ERROR_REFUSED unless it is a plain https link to one of the policy's login hosts. */
bool login_link_parse(const char *text, const struct policy *policy, struct login_link *link,
                      struct error *error);
