/* The variables by which a user names their proxies. Each has two spellings. */
#pragma once

#include "common/strlist.h"

/* These go in a list of names. */
#define PROXY_ENV_HTTP "http_proxy", "HTTP_PROXY"
#define PROXY_ENV_HTTPS "https_proxy", "HTTPS_PROXY"
#define PROXY_ENV_BYPASS "no_proxy", "NO_PROXY"
#define PROXY_ENV_URLS PROXY_ENV_HTTP, PROXY_ENV_HTTPS
#define PROXY_ENV_ALL PROXY_ENV_URLS, PROXY_ENV_BYPASS

/* The value of the variable with this lower-case name, or else of its upper-case spelling, as curl
 * has it; or NULL. */
const char *proxy_env_get(const struct strlist *env, const char *name);
