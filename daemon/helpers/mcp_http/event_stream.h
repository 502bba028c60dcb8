/* Server-sent events, as the HTML standard has them, for lines that end in LF or CRLF. */
#pragma once

#include "common/buffer.h"

#include <stdbool.h>

/* Zero it, and set the first three. */
struct event_stream {
    size_t limit; /* of an event */
    void (*on_event)(void *context, const char *type, const struct buffer *data);
    void *context;

    struct buffer line, type, data;
};

/* Returns false when an event is past the limit. */
bool event_stream_feed(struct event_stream *stream, const char *bytes, size_t length);

void event_stream_clear(struct event_stream *stream);
