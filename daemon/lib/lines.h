/* Reads a file of lines in constant memory, while another process may be appending to it. */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct lines {
    int fd;         /* owned; -1 when closed */
    int64_t offset; /* in the file, just after the last line that was given */
    size_t limit;
    char *window;
    size_t start, end; /* the unread part of `window` */
};

enum lines_status {
    LINES_READY,
    LINES_END, /* whatever lies after `offset` has no newline yet */
    LINES_FAILED,
};

/* Takes `fd` over. A line of more than `limit` bytes is given as an empty one. */
void lines_init(struct lines *lines, int fd, int64_t offset, size_t limit);
void lines_clear(struct lines *lines);

/* The next line, with a NUL in place of its newline. It lasts until the next call. */
enum lines_status lines_next(struct lines *lines, const char **line, size_t *length,
                             struct error *error);
