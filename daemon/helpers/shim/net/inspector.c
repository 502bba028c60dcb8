#include "daemon/helpers/shim/net/inspector.h"

#include "common/text.h"
#include "daemon/helpers/shim/net/tls_hello.h"
#include "daemon/lib/http/http_gate.h"
#include "daemon/lib/http/url.h"

#include <stdlib.h>
#include <string.h>

/* The start is read again for each piece of it, so their number is limited too. */
enum {
    PIECES_MAX = 1024
};

#define HTTP2_PREFACE "PRI * HTTP/2.0\r\n"

/* Anything that a lenient server might take for a request line counts as one. */
static enum protocol protocol_of_line(const char *line, size_t length)
{
    size_t end = http_token_length(line);

    if (end == length)
        return PROTOCOL_UNKNOWN;
    if (end == 0 || (line[end] != ' ' && line[end] != '\t') || text_after(line, HTTP2_PREFACE))
        return PROTOCOL_OTHER;
    while (end < length && ((uint8_t)line[end] >= ' ' || line[end] == '\t'))
        end++;
    if (end == length || (line[end] == '\r' && end + 1 == length))
        return PROTOCOL_UNKNOWN;
    return memmem(line, end, "HTTP/", strlen("HTTP/")) ? PROTOCOL_HTTP : PROTOCOL_OTHER;
}

enum protocol protocol_of(const struct buffer *start)
{
    const char *data = buffer_text(start);
    size_t blank = strspn(data, "\r\n");

    if (tls_is_record(data, start->length))
        return PROTOCOL_TLS;
    return protocol_of_line(data + blank, start->length - blank);
}

void inspector_init(struct inspector *inspector, const struct inspector_rules *rules)
{
    *inspector = (struct inspector){.rules = *rules};
}

void inspector_clear(struct inspector *inspector)
{
    buffer_clear(&inspector->start);
    http_gate_free(STEAL(inspector->gate));
    free(STEAL(inspector->authority));
    free(STEAL(inspector->other));
}

static enum inspection refuse(struct inspector *inspector, const char *reason)
{
    inspector->refusal = reason;
    return INSPECTION_REFUSED;
}

static void send_start(struct inspector *inspector, struct buffer *out)
{
    buffer_add(out, inspector->start.data + inspector->sent,
               inspector->start.length - inspector->sent);
    inspector->sent = inspector->start.length;
}

static enum inspection pass(struct inspector *inspector, enum inspection result, struct buffer *out)
{
    send_start(inspector, out);
    buffer_clear(&inspector->start);
    return result;
}

static bool admits(void *context, const struct host *named)
{
    struct inspector *inspector = context;
    bool is_own = text_equal(named->text, inspector->rules.host->text);

    if (inspector->rules.bound)
        return is_own;
    free(STEAL(inspector->other));
    if (!is_own) {
        inspector->other = memory_new(sizeof *named);
        *inspector->other = *named;
    }
    return !net_rules_match(inspector->rules.deny, named, inspector->rules.port);
}

static enum inspection inspect_tls(struct inspector *inspector, struct buffer *out)
{
    struct host name;

    switch (tls_hello_parse(inspector->start.data, inspector->start.length, &name)) {
    case TLS_HELLO_INCOMPLETE:
        return INSPECTION_GOES_ON;
    case TLS_HELLO_MALFORMED:
        return refuse(inspector, "a malformed TLS hello");
    case TLS_HELLO_UNNAMED:
        if (inspector->rules.bound)
            return refuse(inspector, "TLS without a server name");
        name = *inspector->rules.host;
        break;
    case TLS_HELLO_NAMED:
        break;
    }
    if (!admits(inspector, &name))
        return refuse(inspector, "TLS for another host");
    bool is_own = text_equal(name.text, inspector->rules.host->text);
    return pass(inspector, is_own ? INSPECTION_PASSED_TLS : INSPECTION_PASSED, out);
}

static enum inspection feed_gate(struct inspector *inspector, const char *data, size_t length,
                                 struct buffer *out)
{
    struct buffer *sent = &inspector->start;
    AUTO_BUFFER struct buffer head = {0};
    const char *refusal = http_gate_feed(inspector->gate, data, length, sent->length ? &head : out);

    if (refusal)
        return refuse(inspector, refusal);
    if (head.length == 0)
        return INSPECTION_GOES_ON;

    /* Part of the first line has gone ahead, so the gate must have written that part the same. */
    const char *rest = text_after(head.data, sent->data + strspn(sent->data, "\r\n"));
    if (!rest)
        return refuse(inspector, "a malformed HTTP request");
    buffer_add(out, rest, head.length - (rest - head.data));
    buffer_clear(sent);
    return INSPECTION_GOES_ON;
}

static enum inspection start_http(struct inspector *inspector, struct buffer *out)
{
    const struct inspector_rules *rules = &inspector->rules;
    AUTO_BUFFER struct buffer start = inspector->start;
    bool needs_port = rules->port != HTTP_PORT || strchr(rules->host->text, ':');

    inspector->start = (struct buffer){0};
    if (inspector->sent > 0)
        buffer_add(&inspector->start, start.data, inspector->sent);
    inspector->authority = host_format(rules->host, needs_port ? rules->port : 0);
    inspector->gate = http_gate_new(&(struct http_gate_rules){
        .authority = inspector->authority,
        .admits = admits,
        .context = inspector,
        .for_proxy = rules->plain_proxy != NULL,
        .proxy_authorization = rules->plain_proxy ? rules->plain_proxy->authorization : NULL,
    });
    return feed_gate(inspector, start.data, start.length, out);
}

/* The web's ports are where addresses are shared, so there an unreadable stream is refused. Forges
 * do offer SSH on 443. */
static bool must_be_readable(const struct inspector_rules *rules)
{
    return rules->bound && (rules->port == HTTP_PORT || rules->port == HTTPS_PORT);
}

static enum inspection inspect_other(struct inspector *inspector, struct buffer *out)
{
    if (must_be_readable(&inspector->rules) && !text_after(inspector->start.data, "SSH-"))
        return refuse(inspector, "neither TLS nor HTTP/1 on a web port");
    return pass(inspector, INSPECTION_PASSED, out);
}

enum inspection inspector_feed(struct inspector *inspector, const char *data, size_t length,
                               struct buffer *out)
{
    if (inspector->gate)
        return feed_gate(inspector, data, length, out);
    if (++inspector->piece_count > PIECES_MAX || inspector->start.length > HTTP_HEAD_SIZE_MAX)
        return refuse(inspector, "its first message is too long");

    buffer_add(&inspector->start, data, length);
    inspector->protocol =
        inspector->rules.plain_proxy ? PROTOCOL_HTTP : protocol_of(&inspector->start);
    switch (inspector->protocol) {
    case PROTOCOL_TLS:
        return inspect_tls(inspector, out);
    case PROTOCOL_HTTP:
        return start_http(inspector, out);
    case PROTOCOL_OTHER:
        return inspect_other(inspector, out);
    case PROTOCOL_UNKNOWN:
        break;
    }
    /* It may be all of some other protocol's first message. As HTTP, it is not yet a request. */
    if (!must_be_readable(&inspector->rules))
        send_start(inspector, out);
    return INSPECTION_GOES_ON;
}

bool inspector_is_denied(const struct inspector *inspector)
{
    return inspector->other &&
           net_rules_match(inspector->rules.deny, inspector->other, inspector->rules.port);
}

void inspector_observe(struct inspector *inspector, const char *data, size_t length)
{
    if (inspector->gate)
        http_gate_observe(inspector->gate, data, length);
}
