/* The host's HTTP proxies. The guest knows nothing of them: the shim speaks to them for it. */
#pragma once

#include "common/json.h"
#include "daemon/lib/net_rule.h"

#include <uv.h>

struct proxy {
    struct host host;
    uint16_t port;       /* 0 when this proxy is not set */
    char *authorization; /* a whole header line, or NULL */
};

enum proxy_use {
    PROXY_HTTPS,
    PROXY_HTTP,
    PROXY_APT, /* from the tools' own configuration, for their mirrors alone */
    PROXY_NPM,
    PROXY_USE_COUNT
};

struct proxies {
    struct proxy proxies[PROXY_USE_COUNT];
    bool bypass_all;
    struct net_rules bypass;
    const struct net_rules *mirrors; /* borrowed */
    struct host npm_registry;
};

/* Reads net_boot_make's "proxies" into a zeroed struct. No error quotes a proxy's URL. */
bool proxies_load(struct proxies *proxies, const struct json *json, const struct net_rules *mirrors,
                  struct error *error);
void proxies_clear(struct proxies *proxies);

bool proxies_any(const struct proxies *proxies);

/* NULL for a direct connection. `address` is the host's, or NULL when it is not known. */
const struct proxy *proxies_choose(const struct proxies *proxies, const struct host *host,
                                   uint16_t port, const struct address *address);

/* Whether a proxy might be asked for this name, which the host then need not be able to resolve. */
bool proxies_may_resolve(const struct proxies *proxies, const struct host *host);

/* `failure` is NULL once the socket leads to the destination. */
typedef void proxy_callback(void *context, const char *failure);

/* Asks a proxy for a tunnel, on a connected socket that stays the caller's. Calls back once. */
void proxy_open_tunnel(uv_loop_t *loop, int fd, const struct proxy *proxy, const struct host *host,
                       uint16_t port, proxy_callback *callback, void *context);
