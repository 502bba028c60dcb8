#include "daemon/helpers/shim/net/login_link.h"

#include "common/text.h"
#include "daemon/lib/http/url.h"

#include <string.h>

/* Only the characters of RFC 3986, so that no browser finds another host in it than we do. */
static bool is_plain(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                 "-._~:/?#[]@!$&'()*+,;=%");
    return text[length] == '\0' && length <= LOGIN_LINK_LENGTH_MAX;
}

static bool is_loopback(const struct host *host)
{
    if (host->is_address)
        return address_classify(&host->address) == ADDRESS_HOST;
    return text_equal(host->text, "localhost");
}

static uint16_t find_callback_port(const char *query)
{
    AUTO_STRLIST struct strlist parameters = {0};

    strlist_split(&parameters, query ? query : "", "&");
    for (size_t i = 0; i < parameters.count; i++) {
        const char *value = text_after(parameters.items[i], "redirect_uri=");
        AUTO_FREE char *decoded = value ? url_decode(value) : NULL;
        AUTO_URL struct url url = {0};
        if (decoded && url_parse(decoded, &url) && is_loopback(&url.host))
            return url.port;
    }
    return 0;
}

bool login_link_parse(const char *text, const struct policy *policy, struct login_link *link,
                      struct error *error)
{
    AUTO_URL struct url url = {0};

    if (!is_plain(text) || !url_parse(text, &url) || !url.secure || url.userinfo)
        return error_set(error, ERROR_REFUSED, "only a plain https link is opened on the host");
    if (!net_rules_match(&policy->login, &url.host, url.port))
        return error_set(error, ERROR_REFUSED, "%s is not one of this profile's login hosts",
                         url.host.text);

    /* A link carries data out, so it is held to the same policy as a connection. */
    const char *refusal = policy_judge_host(policy, &url.host, url.port);
    if (refusal)
        return error_set(error, ERROR_REFUSED, "%s is not opened: %s", url.host.text, refusal);
    *link = (struct login_link){url.host, url.port, find_callback_port(url.query)};
    return true;
}
