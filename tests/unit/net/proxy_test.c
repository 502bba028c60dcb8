#include "daemon/helpers/shim/net/proxy.h"

#include "tests/unit/net/sample.h"
#include "tests/unit/unit.h"

#include <string.h>

#define AUTO_PROXIES CLEANUP(proxies_clear)

static bool load(struct proxies *proxies, const char *text, const struct net_rules *mirrors,
                 struct error *error)
{
    AUTO_JSON struct json *json = sample_json(text);
    return proxies_load(proxies, json, mirrors, error);
}

/* The port of the proxy that is chosen, or 0. */
static unsigned choose(const struct proxies *proxies, const char *name, uint16_t port)
{
    struct host host = sample_host(name);
    const struct proxy *proxy = proxies_choose(proxies, &host, port, NULL);
    return proxy ? proxy->port : 0;
}

TEST(no_proxy_is_read_as_curl_reads_it)
{
    AUTO_PROXIES struct proxies proxies = {0};
    AUTO_ERROR struct error error = {0};

    ASSERT_OK(load(&proxies,
                   "{'https': 'proxy.test:1', 'http': 'HTTP://proxy.test:2/',"
                   " 'bypass': 'A.test, .b.test,,<local> 10.0.0.0/8,c.test:8443'}",
                   &(struct net_rules){0}, &error),
              error);
    ck_assert_uint_eq(choose(&proxies, "x.test", 443), 1);
    ck_assert_uint_eq(choose(&proxies, "x.test", 80), 2);
    ck_assert_uint_eq(choose(&proxies, "www.a.test", 443), 0);
    ck_assert_uint_eq(choose(&proxies, "b.test", 443), 0);
    ck_assert_uint_eq(choose(&proxies, "nota.test", 443), 1);
    ck_assert_uint_eq(choose(&proxies, "10.1.1.1", 443), 0);
    ck_assert_uint_eq(choose(&proxies, "c.test", 443), 1);
    ck_assert_uint_eq(choose(&proxies, "c.test", 8443), 0);
}

TEST(a_tools_proxy_serves_its_mirrors_alone)
{
    AUTO_PROXIES struct proxies proxies = {0};
    AUTO_NET_RULES struct net_rules mirrors = {0};
    AUTO_ERROR struct error error = {0};

    ASSERT_OK(net_rules_add(&mirrors, "apt.test:80", &error), error);
    ASSERT_OK(net_rules_add(&mirrors, "npm.test:443", &error), error);
    ASSERT_OK(load(&proxies,
                   "{'apt': 'p.test:3', 'npm': 'p.test:4', 'npmRegistry': 'https://npm.test/'}",
                   &mirrors, &error),
              error);
    ck_assert_uint_eq(choose(&proxies, "apt.test", 80), 3);
    ck_assert_uint_eq(choose(&proxies, "npm.test", 443), 4);
    ck_assert_uint_eq(choose(&proxies, "x.test", 80), 0);
}

TEST(a_password_is_decoded_and_never_quoted)
{
    AUTO_PROXIES struct proxies proxies = {0};
    AUTO_PROXIES struct proxies socks = {0};
    AUTO_ERROR struct error error = {0};

    ASSERT_OK(load(&proxies, "{'https': 'http://me:p%40ss@p.test:1'}", NULL, &error), error);
    ck_assert_str_eq(proxies.proxies[PROXY_HTTPS].authorization,
                     "Proxy-Authorization: Basic bWU6cEBzcw==\r\n");
    ASSERT_FAILS(load(&socks, "{'https': 'socks5://me:hunter2@p.test:1'}", NULL, &error), error,
                 ERROR_UNSUPPORTED, "HTTPS_PROXY");
    ck_assert_ptr_null(strstr(error.message, "hunter2"));
}
