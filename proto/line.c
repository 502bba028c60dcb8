#include "proto/line.h"

#include "common/fd.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 16 * 1024,
    KEPT_CAPACITY = 8 * READ_SIZE,
};

void line_reader_clear(struct line_reader *reader)
{
    memory_wipe(reader->pending.data, reader->pending.length);
    buffer_clear(&reader->pending);
    *reader = (struct line_reader){.limit = reader->limit};
}

static bool is_blank(const char *line, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!isspace((unsigned char)line[i]))
            return false;
    return true;
}

/* Keeps only the unfinished line, unless that is too long already. */
static enum line_status wait_for_more(struct line_reader *reader)
{
    struct buffer *pending = &reader->pending;
    bool overflows = !reader->skipping && pending->length - reader->start > reader->limit;
    reader->skipping |= overflows;
    size_t done = reader->skipping ? pending->length : reader->start;
    memory_wipe(pending->data, done);
    buffer_consume(pending, done);
    if (done > 0 &&
        pending->capacity > KEPT_CAPACITY) { /* a long line leaves no large buffer behind */
        struct buffer rest = {0};

        buffer_add(&rest, pending->data, pending->length);
        buffer_wipe(pending);
        *pending = rest;
    }
    reader->start = 0;
    reader->searched = pending->length;
    return overflows ? LINE_TOO_LONG : LINE_WAITING;
}

enum line_status line_reader_next(struct line_reader *reader, const char **line, size_t *length)
{
    const char *data = buffer_text(&reader->pending);
    const char *end;
    while (
        (end = memchr(data + reader->searched, '\n', reader->pending.length - reader->searched))) {
        *line = data + reader->start;
        *length = (size_t)(end - *line);
        reader->start = reader->searched = (size_t)(end - data) + 1;
        if (reader->skipping)
            reader->skipping = false;
        else if (*length > reader->limit)
            return LINE_TOO_LONG;
        else if (!is_blank(*line, *length))
            return LINE_READY;
    }
    return wait_for_more(reader);
}

bool line_send(int fd, const struct json *message, struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer line = {0};
    json_write_line(message, &line);
    return fd_write_all(fd, line.data, line.length, error);
}

static bool read_more(struct line_reader *reader, int fd, int64_t deadline_ms, struct error *error)
{
    if (!fd_wait(fd, POLLIN, deadline_ms, error))
        return false;
    ssize_t got = read(fd, buffer_reserve(&reader->pending, READ_SIZE), READ_SIZE);
    reader->was_reset = got < 0 && errno == ECONNRESET;
    if (got == 0 || reader->was_reset)
        return error_set(error, ERROR_UNAVAILABLE, "the connection closed before the answer came");
    if (got < 0)
        return errno == EINTR || errno == EAGAIN || error_errno(error, "cannot read the answer");
    buffer_commit(&reader->pending, (size_t)got);
    return true;
}

struct json *line_receive(struct line_reader *reader, int fd, int64_t deadline_ms,
                          struct error *error)
{
    const char *line = NULL;
    size_t length = 0;
    enum line_status status;
    while ((status = line_reader_next(reader, &line, &length)) == LINE_WAITING)
        if (!read_more(reader, fd, deadline_ms, error))
            return NULL;
    if (status == LINE_READY)
        return json_parse(line, length, error);
    error_set(error, ERROR_LIMIT, "the answer is longer than %zu bytes", reader->limit);
    return NULL;
}
