/* Checks and rewrites the HTTP/1 requests on one connection. Pure.
 *
 * Each request is written out anew from what the parser understood, framing included, so a server
 * cannot take it for anything else. No byte of a head leaves before all of it has passed. */
#pragma once

#include "common/buffer.h"
#include "daemon/lib/net_rule.h"

#define HTTP_HEAD_SIZE_MAX (32 * KIB)
enum {
    HTTP_HEADERS_MAX = 256
};

/* All of it is borrowed for the gate's life. */
struct http_gate_rules {
    const char *authority; /* of the destination, for a request that names none */

    /* Whether a request may name this host. */
    bool (*admits)(void *context, const struct host *host);

    /* If set, this appends a header's value to `out`, and may change it. */
    void (*add_value)(void *context, const char *name, const char *value, struct buffer *out);
    void *context;

    /* Requests are for a proxy to forward to `authority`, and never turn into a tunnel. */
    bool for_proxy;
    const char *proxy_authorization; /* a whole header line, or NULL */
};

struct http_gate *http_gate_new(const struct http_gate_rules *rules);
void http_gate_free(struct http_gate *gate);

/* Takes bytes from the client and appends those for the server. Returns NULL, or a static phrase
 * that says why the connection must end; then nothing is appended. */
const char *http_gate_feed(struct http_gate *gate, const char *data, size_t length,
                           struct buffer *out);

/* Shows it what the server sent next. Once that accepts a WebSocket, all else passes as it is. */
void http_gate_observe(struct http_gate *gate, const char *data, size_t length);

/* The length of the token, such as a method or a header's name, at the start of `text`. */
size_t http_token_length(const char *text);

/* A new string: a whole response with a line of text, after which the connection closes. */
char *http_response_text(unsigned status, const char *message);
