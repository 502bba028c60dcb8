/* Line-delimited JSON on a stream. */
#pragma once

#include "common/json.h"

#define LINE_LENGTH_MAX (1 * MIB)

/* Splits incoming bytes into lines. Zero it, set `limit`, and add bytes to `pending`. */
struct line_reader {
    size_t limit;
    struct buffer pending;
    size_t start;    /* of the next line in `pending` */
    size_t searched; /* no newline lies between `start` and here */
    bool skipping;   /* the rest of a line that was too long */
    bool was_reset;  /* the peer closed before it had read all that it was sent */
};

enum line_status {
    LINE_WAITING,
    LINE_READY,
    LINE_TOO_LONG /* reported once; that line is dropped as it arrives */
};

void line_reader_clear(struct line_reader *reader);

/* The next line that is not blank, without its newline. It lasts until the reader is next used. */
enum line_status line_reader_next(struct line_reader *reader, const char **line, size_t *length);

/* Blocking calls. The end of the stream is ERROR_UNAVAILABLE. */
bool line_send(int fd, const struct json *message, struct error *error);
struct json *line_receive(struct line_reader *reader, int fd, int64_t deadline_ms,
                          struct error *error);
