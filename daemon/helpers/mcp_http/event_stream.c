#include "daemon/helpers/mcp_http/event_stream.h"

#include "common/text.h"

#include <string.h>

static void dispatch(struct event_stream *stream)
{
    if (stream->data.length > 1) {
        buffer_truncate(&stream->data, stream->data.length - 1);
        stream->on_event(stream->context, stream->type.length > 0 ? stream->type.data : "message",
                         &stream->data);
    }
    buffer_clear(&stream->type);
    buffer_clear(&stream->data);
}

/* NULL unless the line is of this field. */
static const char *value_of(const char *line, const char *field)
{
    const char *value = text_after(line, field);

    return value && value[0] == ' ' ? value + 1 : value;
}

static void take_line(struct event_stream *stream)
{
    struct buffer *line = &stream->line;

    if (line->length > 0 && line->data[line->length - 1] == '\r')
        buffer_truncate(line, line->length - 1);

    const char *data = value_of(buffer_text(line), "data:");
    const char *type = value_of(buffer_text(line), "event:");
    if (line->length == 0) {
        dispatch(stream);
    } else if (data) {
        buffer_printf(&stream->data, "%s\n", data);
    } else if (type) {
        buffer_clear(&stream->type);
        buffer_add_text(&stream->type, type);
    }
    buffer_clear(line);
}

bool event_stream_feed(struct event_stream *stream, const char *bytes, size_t length)
{
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', end - bytes);
        size_t piece = (newline ? newline : end) - bytes;

        if (stream->data.length + stream->line.length + piece > stream->limit)
            return false;
        buffer_add(&stream->line, bytes, piece);
        if (!newline)
            break;
        take_line(stream);
        bytes = newline + 1;
    }
    return true;
}

void event_stream_clear(struct event_stream *stream)
{
    buffer_clear(&stream->line);
    buffer_clear(&stream->type);
    buffer_clear(&stream->data);
}
