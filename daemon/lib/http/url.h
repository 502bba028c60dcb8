/* The parts of a URL that the network needs. */
#pragma once

#include "daemon/lib/net_rule.h"

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443,
};

struct url {
    bool secure; /* https, and not http */
    struct host host;
    uint16_t port;  /* the scheme's, unless another is given */
    char *userinfo; /* as written; NULL when absent, like the next */
    char *query;
};

#define AUTO_URL CLEANUP(url_clear)

/* False unless it is a well-formed http or https URL. */
bool url_parse(const char *text, struct url *url);
void url_clear(struct url *url);

/* A new string, with each %XX as the byte that it stands for. %00 is left as it is. */
char *url_decode(const char *text);
