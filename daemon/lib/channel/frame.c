#include "daemon/lib/channel/frame.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define READ_AHEAD (16 * KIB)

void frame_add(struct buffer *out, enum frame_type type, uint32_t id, const void *payload,
               size_t length)
{
    struct frame_header header = {.type = type, .id = id, .length = length};

    buffer_add(out, &header, sizeof header);
    if (length > 0)
        buffer_add(out, payload, length);
}

void frame_add_strings(struct buffer *payload, const struct strlist *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        buffer_add(payload, strings->items[i], strlen(strings->items[i]) + 1);
}

bool frame_get(const struct frame *frame, void *value, size_t size)
{
    if (frame->length != size)
        return false;
    memcpy(value, frame->payload, size);
    return true;
}

bool frame_get_strings(const struct frame *frame, void *head, size_t size, struct strlist *strings)
{
    if (frame->length <= size || frame->payload[frame->length - 1] != '\0')
        return false;
    memcpy(head, frame->payload, size);
    for (size_t at = size; at < frame->length; at += strlen(frame->payload + at) + 1)
        strlist_add(strings, frame->payload + at);
    return true;
}

void frame_reader_clear(struct frame_reader *reader)
{
    buffer_wipe(&reader->pending);
    reader->start = 0;
}

static bool peek(const struct frame_reader *reader, struct frame_header *header)
{
    if (reader->pending.length - reader->start < sizeof *header)
        return false;
    memcpy(header, reader->pending.data + reader->start, sizeof *header);
    return true;
}

bool frame_reader_fill(struct frame_reader *reader, int fd, struct error *error)
{
    struct frame_header header;
    size_t wanted = READ_AHEAD;

    if (reader->start > 0)
        buffer_consume(&reader->pending, reader->start);
    reader->start = 0;

    /* Reading only a little past the present frame leaves little to move down afterwards. */
    if (peek(reader, &header)) {
        if (header.length > reader->limit)
            return error_set(error, ERROR_LIMIT, "a frame is larger than %zu bytes", reader->limit);
        wanted = sizeof header + header.length - reader->pending.length + sizeof header;
    }

    ssize_t count = read(fd, buffer_reserve(&reader->pending, wanted), wanted);
    if (count == 0 || (count < 0 && errno == ECONNRESET))
        return error_set(error, ERROR_UNAVAILABLE, "the connection has ended");
    if (count < 0)
        return errno == EAGAIN || errno == EINTR || error_errno(error, "cannot read a frame");
    buffer_commit(&reader->pending, count);
    return true;
}

bool frame_reader_next(struct frame_reader *reader, struct frame *frame)
{
    struct frame_header header;

    if (!peek(reader, &header) || header.length > reader->limit ||
        reader->pending.length - reader->start - sizeof header < header.length)
        return false;
    *frame = (struct frame){
        .type = header.type,
        .id = header.id,
        .payload = reader->pending.data + reader->start + sizeof header,
        .length = header.length,
    };
    reader->start += sizeof header + header.length;
    return true;
}
