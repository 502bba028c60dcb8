#include "daemon/lib/http/url.h"

#include "common/text.h"

#include <ctype.h>
#include <http_parser.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static char *copy_field(const char *text, const struct http_parser_url *parts,
                        enum http_parser_url_fields field)
{
    if (!(parts->field_set & 1U << field))
        return NULL;
    return text_slice(text + parts->field_data[field].off, parts->field_data[field].len);
}

bool url_parse(const char *text, struct url *url)
{
    struct http_parser_url parts = {0};
    size_t length = strlen(text);

    *url = (struct url){.secure = strncasecmp(text, "https://", strlen("https://")) == 0};
    if (!url->secure && strncasecmp(text, "http://", strlen("http://")) != 0)
        return false;
    /* The parser's offsets have sixteen bits. */
    if (length > UINT16_MAX || http_parser_parse_url(text, length, false, &parts) != 0)
        return false;

    url->port = url->secure ? HTTPS_PORT : HTTP_PORT;
    if (parts.field_set & 1U << UF_PORT)
        url->port = parts.port;
    url->userinfo = copy_field(text, &parts, UF_USERINFO);
    url->query = copy_field(text, &parts, UF_QUERY);
    return url->port != 0 && host_parse(text + parts.field_data[UF_HOST].off,
                                        parts.field_data[UF_HOST].len, &url->host);
}

void url_clear(struct url *url)
{
    free(STEAL(url->userinfo));
    free(STEAL(url->query));
}

char *url_decode(const char *text)
{
    struct buffer out = {0};

    for (const char *c = text; *c; c++) {
        long byte = 0;
        if (*c == '%' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2]))
            byte = strtol((const char[]){c[1], c[2], '\0'}, NULL, 16);
        buffer_add_char(&out, byte ? (char)byte : *c);
        c += byte ? 2 : 0;
    }
    return buffer_steal(&out);
}
