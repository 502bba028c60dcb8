#include "daemon/lib/http/http_gate.h"

#include "common/text.h"
#include "daemon/lib/http/url.h"

#include <http_parser.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define REASON_MALFORMED "a malformed HTTP request"
#define REASON_OTHER_HOST "the request names another host"
#define SWITCHING_PROTOCOLS "HTTP/1.1 101"

enum gate_state {
    IN_HEAD,
    IN_BODY,
    IN_TUNNEL,
};

struct header {
    struct buffer name;
    struct buffer value;
};

struct http_gate {
    struct http_gate_rules rules;
    http_parser parser;
    enum gate_state state;
    const char *refusal;
    struct buffer *out; /* during a feed */

    struct buffer target;
    struct header *headers;
    size_t header_count;
    size_t head_size;
    bool in_name;
    bool chunked; /* as the head said: a trailer can change the parser's own flag */

    bool wants_websocket;
    size_t accepted; /* how much of SWITCHING_PROTOCOLS the server has sent since */
};

size_t http_token_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                        "!#$%&'*+-.^_`|~");
}

char *http_response_text(unsigned status, const char *message)
{
    return text_printf("HTTP/1.1 %u %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
                       "Connection: close\r\n\r\n%s\n",
                       status, http_status_str(status), strlen(message) + 1, message);
}

static void clear_head(struct http_gate *gate)
{
    for (size_t i = 0; i < gate->header_count; i++) {
        buffer_clear(&gate->headers[i].name);
        buffer_clear(&gate->headers[i].value);
    }
    free(STEAL(gate->headers));
    buffer_clear(&gate->target);
    gate->header_count = gate->head_size = 0;
    gate->in_name = false;
}

/* What a callback returns to stop the parser. */
static int refuse(struct http_gate *gate, const char *reason)
{
    gate->refusal = reason;
    return -1;
}

/* The parser checks only some of a head's bytes, and which depends on how the input was split. */
static int collect(struct http_gate *gate, struct buffer *part, const char *data, size_t length)
{
    gate->head_size += length;
    if (gate->head_size > HTTP_HEAD_SIZE_MAX || gate->header_count > HTTP_HEADERS_MAX)
        return refuse(gate, "an HTTP request's head is too large");
    for (size_t i = 0; i < length; i++) {
        if ((uint8_t)data[i] < ' ' && (data[i] != '\t' || part == &gate->target))
            return refuse(gate, REASON_MALFORMED);
    }
    buffer_add(part, data, length);
    return 0;
}

static int on_target(http_parser *parser, const char *data, size_t length)
{
    struct http_gate *gate = parser->data;
    return collect(gate, &gate->target, data, length);
}

/* Trailers come this way too, and are dropped. */
static int on_name(http_parser *parser, const char *data, size_t length)
{
    struct http_gate *gate = parser->data;

    if (gate->state != IN_HEAD)
        return 0;
    if (!gate->in_name)
        (void)ARRAY_PUSH(gate->headers, gate->header_count);
    gate->in_name = true;
    return collect(gate, &gate->headers[gate->header_count - 1].name, data, length);
}

static int on_value(http_parser *parser, const char *data, size_t length)
{
    struct http_gate *gate = parser->data;

    if (gate->state != IN_HEAD)
        return 0;
    if (gate->header_count == 0)
        return refuse(gate, REASON_MALFORMED);
    gate->in_name = false;
    return collect(gate, &gate->headers[gate->header_count - 1].value, data, length);
}

static bool is_named(const struct header *header, const char *name)
{
    return strcasecmp(buffer_text(&header->name), name) == 0;
}

static char *copy_value(const struct header *header)
{
    return text_trim(text_copy(buffer_text(&header->value)));
}

static const char *check_target(const struct http_gate *gate)
{
    const char *target = buffer_text(&gate->target);
    AUTO_URL struct url url = {0};

    if (gate->parser.method == HTTP_CONNECT)
        return REASON_OTHER_HOST;
    if (gate->parser.http_major != 1)
        return REASON_MALFORMED;
    if (target[0] == '/')
        return NULL;
    if (gate->rules.for_proxy)
        return REASON_OTHER_HOST;
    if (text_equal(target, "*"))
        return NULL;
    if (!url_parse(target, &url) || url.userinfo)
        return REASON_MALFORMED;
    return gate->rules.admits(gate->rules.context, &url.host) ? NULL : REASON_OTHER_HOST;
}

static const char *check_header(struct http_gate *gate, const struct header *header)
{
    AUTO_FREE char *value = copy_value(header);
    struct host host;
    uint16_t port;

    if (header->name.length == 0 || http_token_length(header->name.data) != header->name.length)
        return REASON_MALFORMED;
    if (is_named(header, "Transfer-Encoding") &&
        (strcasecmp(value, "chunked") != 0 || gate->parser.http_minor == 0 || !gate->chunked))
        return REASON_MALFORMED;
    if (is_named(header, "Upgrade") && strcasecmp(value, "websocket") == 0)
        gate->wants_websocket = !gate->rules.for_proxy;
    if (is_named(header, "Host") && !(host_parse_with_port(value, &host, &port) &&
                                      gate->rules.admits(gate->rules.context, &host)))
        return REASON_OTHER_HOST;
    return NULL;
}

/* Framing is written from the parser's own view. An upgrade that could not be followed is left
 * out, so that the server answers in HTTP/1. */
static bool is_dropped(const struct http_gate *gate, const struct header *header)
{
    return is_named(header, "Content-Length") || is_named(header, "Transfer-Encoding") ||
           (is_named(header, "Upgrade") && !gate->wants_websocket) ||
           (is_named(header, "Proxy-Authorization") && gate->rules.for_proxy);
}

static void write_headers(const struct http_gate *gate, struct buffer *out)
{
    bool has_host = false;

    for (size_t i = 0; i < gate->header_count; i++) {
        const struct header *header = &gate->headers[i];
        if (is_dropped(gate, header))
            continue;
        AUTO_FREE char *value = copy_value(header);
        has_host |= is_named(header, "Host");
        buffer_printf(out, "%s: ", header->name.data);
        /* The reply to TRACE is the request itself. */
        if (gate->rules.add_value && gate->parser.method != HTTP_TRACE)
            gate->rules.add_value(gate->rules.context, header->name.data, value, out);
        else
            buffer_add_text(out, value);
        buffer_add_text(out, "\r\n");
    }
    if (!has_host)
        buffer_printf(out, "Host: %s\r\n", gate->rules.authority);
}

static void write_head(const struct http_gate *gate, struct buffer *out)
{
    const http_parser *parser = &gate->parser;

    buffer_printf(out, "%s ", http_method_str(parser->method));
    if (gate->rules.for_proxy)
        buffer_printf(out, "http://%s", gate->rules.authority);
    buffer_printf(out, "%s HTTP/1.%u\r\n", buffer_text(&gate->target), parser->http_minor);
    write_headers(gate, out);
    if (gate->rules.proxy_authorization)
        buffer_add_text(out, gate->rules.proxy_authorization);
    if (gate->chunked)
        buffer_add_text(out, "Transfer-Encoding: chunked\r\n");
    else if (parser->flags & F_CONTENTLENGTH)
        buffer_printf(out, "Content-Length: %" PRIu64 "\r\n", parser->content_length);
    buffer_add_text(out, "\r\n");
}

static int on_head(http_parser *parser)
{
    struct http_gate *gate = parser->data;
    const char *refusal = check_target(gate);

    gate->chunked = parser->flags & F_CHUNKED;
    gate->wants_websocket = false;
    gate->accepted = 0;
    for (size_t i = 0; !refusal && i < gate->header_count; i++)
        refusal = check_header(gate, &gate->headers[i]);
    if (refusal)
        return refuse(gate, refusal);
    write_head(gate, gate->out);
    clear_head(gate);
    gate->state = IN_BODY;
    return 0;
}

static int on_body(http_parser *parser, const char *data, size_t length)
{
    struct http_gate *gate = parser->data;

    if (length == 0)
        return 0;
    if (gate->chunked)
        buffer_printf(gate->out, "%zx\r\n", length);
    buffer_add(gate->out, data, length);
    if (gate->chunked)
        buffer_add_text(gate->out, "\r\n");
    return 0;
}

static int on_end(http_parser *parser)
{
    struct http_gate *gate = parser->data;

    if (gate->chunked)
        buffer_add_text(gate->out, "0\r\n\r\n");
    gate->state = IN_HEAD;
    return 0;
}

struct http_gate *http_gate_new(const struct http_gate_rules *rules)
{
    struct http_gate *gate = memory_new(sizeof *gate);

    gate->rules = *rules;
    http_parser_init(&gate->parser, HTTP_REQUEST);
    gate->parser.data = gate;
    return gate;
}

void http_gate_free(struct http_gate *gate)
{
    if (gate)
        clear_head(gate);
    free(gate);
}

const char *http_gate_feed(struct http_gate *gate, const char *data, size_t length,
                           struct buffer *out)
{
    static const http_parser_settings settings = {
        .on_url = on_target,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };

    if (gate->state == IN_TUNNEL) {
        buffer_add(out, data, length);
        return NULL;
    }
    /* The parser stops after a request for an upgrade. Until the server has agreed to one, what
     * follows is still HTTP. */
    size_t length_before = out->length;
    gate->out = out;
    for (size_t used = 0; used < length && !gate->refusal;) {
        used += http_parser_execute(&gate->parser, &settings, data + used, length - used);
        if (gate->parser.http_errno != HPE_OK && !gate->refusal)
            gate->refusal = REASON_MALFORMED;
    }
    /* The parser finds some faults only after it has reported the head. */
    if (gate->refusal && out->length > length_before)
        buffer_truncate(out, length_before);
    return gate->refusal;
}

void http_gate_observe(struct http_gate *gate, const char *data, size_t length)
{
    for (size_t i = 0; i < length && gate->wants_websocket && gate->state != IN_TUNNEL; i++) {
        if (data[i] != SWITCHING_PROTOCOLS[gate->accepted++])
            gate->wants_websocket = false;
        else if (gate->accepted == strlen(SWITCHING_PROTOCOLS))
            gate->state = IN_TUNNEL;
    }
}
