#include "daemon/helpers/shim/net/proxy.h"

#include "common/text.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/lib/http/base64.h"
#include "daemon/lib/http/url.h"

#include <errno.h>
#include <http_parser.h>
#include <stdlib.h>
#include <string.h>

enum {
    TUNNEL_TIMEOUT_MS = 30 * 1000
};

static const struct {
    const char *key;
    const char *label;
} sources[PROXY_USE_COUNT] = {
    [PROXY_HTTPS] = {"https", "HTTPS_PROXY"},
    [PROXY_HTTP] = {"http", "HTTP_PROXY"},
    [PROXY_APT] = {"apt", "apt's proxy"},
    [PROXY_NPM] = {"npm", "npm's proxy"},
};

struct tunnel {
    int fd;
    struct watch *watch;
    struct alarm *deadline;
    http_parser parser;
    bool answered;
    proxy_callback *callback;
    void *context;
};

static bool parse_proxy(struct proxy *proxy, const char *text)
{
    AUTO_FREE char *whole = text_trim(text_printf(strstr(text, "://") ? "%s" : "http://%s", text));
    AUTO_URL struct url url = {0};

    if (!url_parse(whole, &url) || url.secure)
        return false;
    proxy->host = url.host;
    proxy->port = url.port;
    if (url.userinfo) {
        AUTO_FREE char *decoded = url_decode(url.userinfo);
        AUTO_FREE char *pair = text_printf(strchr(url.userinfo, ':') ? "%s" : "%s:", decoded);
        struct buffer line = {0};
        buffer_add_text(&line, "Proxy-Authorization: Basic ");
        base64_add_encoded(&line, pair, strlen(pair));
        buffer_add_text(&line, "\r\n");
        proxy->authorization = buffer_steal(&line);
    }
    return true;
}

/* As curl reads NO_PROXY: a name covers those below it, and what makes no sense is passed over. */
static void load_bypass(struct proxies *proxies, const char *text)
{
    AUTO_STRLIST struct strlist entries = {0};
    AUTO_ERROR struct error ignored = {0};

    strlist_split(&entries, text ? text : "", ", \t\r\n");
    proxies->bypass_all = strlist_has(&entries, "*");
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i] + strspn(entries.items[i], "*.");
        AUTO_FREE char *below = text_printf("*.%s", entry);
        net_rules_add(&proxies->bypass, entry, &ignored);
        net_rules_add(&proxies->bypass, below, &ignored);
    }
}

bool proxies_load(struct proxies *proxies, const struct json *json, const struct net_rules *mirrors,
                  struct error *error)
{
    const char *registry = json_get_string(json, "npmRegistry");
    AUTO_URL struct url url = {0};

    for (size_t i = 0; i < PROXY_USE_COUNT; i++) {
        const char *text = json_get_string(json, sources[i].key);
        if (text && !parse_proxy(&proxies->proxies[i], text))
            return error_set(error, ERROR_UNSUPPORTED,
                             "%s is not a proxy that a sandbox can use: it must have the form "
                             "http://[USER:PASSWORD@]HOST[:PORT]; change or unset it, or use "
                             "--offline",
                             sources[i].label);
    }
    if (registry && url_parse(registry, &url))
        proxies->npm_registry = url.host;
    proxies->mirrors = mirrors;
    load_bypass(proxies, json_get_string(json, "bypass"));
    return true;
}

void proxies_clear(struct proxies *proxies)
{
    for (size_t i = 0; i < PROXY_USE_COUNT; i++)
        free(STEAL(proxies->proxies[i].authorization));
    net_rules_clear(&proxies->bypass);
}

static const struct proxy *if_set(const struct proxies *proxies, enum proxy_use use)
{
    return proxies->proxies[use].port ? &proxies->proxies[use] : NULL;
}

bool proxies_any(const struct proxies *proxies)
{
    for (size_t i = 0; i < PROXY_USE_COUNT; i++) {
        if (if_set(proxies, i))
            return true;
    }
    return false;
}

const struct proxy *proxies_choose(const struct proxies *proxies, const struct host *host,
                                   uint16_t port, const struct address *address)
{
    struct host dialled = address ? host_from_address(address) : *host;

    if (proxies->bypass_all || net_rules_match(&proxies->bypass, host, port) ||
        net_rules_match(&proxies->bypass, &dialled, port))
        return NULL;
    if (port == HTTP_PORT && if_set(proxies, PROXY_HTTP))
        return if_set(proxies, PROXY_HTTP);
    if (if_set(proxies, PROXY_HTTPS) || !net_rules_mention(proxies->mirrors, host))
        return if_set(proxies, PROXY_HTTPS);
    return if_set(proxies,
                  text_equal(host->text, proxies->npm_registry.text) ? PROXY_NPM : PROXY_APT);
}

bool proxies_may_resolve(const struct proxies *proxies, const struct host *host)
{
    return proxies_choose(proxies, host, HTTPS_PORT, NULL) ||
           proxies_choose(proxies, host, HTTP_PORT, NULL);
}

static void end_tunnel(struct tunnel *tunnel, const char *failure)
{
    watch_free(&tunnel->watch);
    alarm_free(&tunnel->deadline);
    tunnel->callback(tunnel->context, failure);
    free(tunnel);
}

static void on_deadline(void *context)
{
    end_tunnel(context, "the proxy did not answer");
}

static int on_answer(http_parser *parser)
{
    struct tunnel *tunnel = parser->data;
    tunnel->answered = true;
    return 1; /* it has no body */
}

/* A byte at a time, since what follows the answer is the destination's. */
static void on_readable(void *context, int events)
{
    static const http_parser_settings settings = {.on_headers_complete = on_answer};
    struct tunnel *tunnel = context;
    (void)events;

    while (!tunnel->answered) {
        char byte;
        ssize_t size = recv(tunnel->fd, &byte, 1, 0);
        if (size < 0 && errno == EAGAIN)
            return;
        if (size <= 0 || http_parser_execute(&tunnel->parser, &settings, &byte, 1) != 1) {
            end_tunnel(tunnel, "the proxy gave no HTTP answer");
            return;
        }
    }
    AUTO_FREE char *refusal = text_printf("the proxy answered %u", tunnel->parser.status_code);
    end_tunnel(tunnel, tunnel->parser.status_code / 100 == 2 ? NULL : refusal);
}

void proxy_open_tunnel(uv_loop_t *loop, int fd, const struct proxy *proxy, const struct host *host,
                       uint16_t port, proxy_callback *callback, void *context)
{
    AUTO_FREE char *target = host_format(host, port);
    AUTO_FREE char *request = text_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target,
                                          target, proxy->authorization ? proxy->authorization : "");

    if (send(fd, request, strlen(request), MSG_NOSIGNAL) != (ssize_t)strlen(request)) {
        callback(context, "the proxy took no request");
        return;
    }
    struct tunnel *tunnel = memory_new(sizeof *tunnel);
    *tunnel = (struct tunnel){.fd = fd, .callback = callback, .context = context};
    http_parser_init(&tunnel->parser, HTTP_RESPONSE);
    tunnel->parser.data = tunnel;
    tunnel->watch = watch_new(loop, fd, UV_READABLE, on_readable, tunnel);
    tunnel->deadline = alarm_new(loop, TUNNEL_TIMEOUT_MS, on_deadline, tunnel);
}
