#include "daemon/lib/url.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

#define AFTER_SCHEME "://"

size_t url_scheme_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("+.-", text[length])))
        length++;
    return isalpha((unsigned char)*text) && text_after(text + length, AFTER_SCHEME) ? length : 0;
}

bool url_is_http(const char *text)
{
    return text_after(text, "http://") || text_after(text, "https://");
}

bool url_split(const char *text, struct url_parts *parts)
{
    const char *mark = strstr(text, AFTER_SCHEME);
    if (!mark)
        return false;

    parts->login = mark + strlen(AFTER_SCHEME);
    parts->host = parts->rest = parts->login + strcspn(parts->login, "/ \n");
    while (parts->host > parts->login && parts->host[-1] != '@')
        parts->host--;

    const char *last = parts->host + (*parts->host == '[' ? strcspn(parts->host, "]/ \n") : 0);
    parts->port = last + strcspn(last, ":/ \n");
    return true;
}

char *url_public(const char *url)
{
    struct url_parts parts;
    if (!url || !url_is_http(url) || !url_split(url, &parts))
        return NULL;
    for (const char *c = url; *c; c++)
        if ((unsigned char)*c <= ' ' || *c == '"')
            return NULL;

    /* What is not a port after a colon is the start of a password with a slash in it. */
    if (*parts.port == ':' && parts.port + 1 + strspn(parts.port + 1, "0123456789") != parts.rest)
        return NULL;

    /* A query is where a token would be. */
    int length = (int)strcspn(parts.host, "?#");
    return length ? text_printf("%.*s%.*s", (int)(parts.login - url), url, length, parts.host)
                  : NULL;
}

char *url_drop_logins(const char *text)
{
    static const char ssh[] = "ssh" AFTER_SCHEME;
    struct buffer out = {0};

    for (struct url_parts parts; url_split(text, &parts);) {
        size_t kept = (size_t)(parts.login - text);
        bool is_ssh = kept >= strlen(ssh) && text_after(parts.login - strlen(ssh), ssh);
        bool has_password = memchr(parts.login, ':', (size_t)(parts.host - parts.login)) != NULL;
        buffer_add(&out, text, kept);
        text = is_ssh && !has_password ? parts.login : parts.host;
    }
    buffer_add_text(&out, text);
    return buffer_steal(&out);
}
