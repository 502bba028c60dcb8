#include "daemon/lib/lines.h"

#include "common/fd.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void lines_init(struct lines *lines, int fd, int64_t offset, size_t limit)
{
    *lines = (struct lines){
        .fd = fd,
        .offset = offset,
        .limit = limit,
        .window = memory_resize(NULL, limit + 1, 1),
    };
}

void lines_clear(struct lines *lines)
{
    if (!lines->window)
        return;
    fd_close(&lines->fd);
    memory_release(&lines->window);
}

static char *find_newline(const struct lines *lines)
{
    return memchr(lines->window + lines->start, '\n', lines->end - lines->start);
}

enum lines_status lines_next(struct lines *lines, const char **line, size_t *length,
                             struct error *error)
{
    int64_t skipped = 0;
    char *newline = find_newline(lines);

    /* An unfinished line is read again from its start, since its writer may have withdrawn it. */
    while (!newline) {
        ssize_t got = pread(lines->fd, lines->window, lines->limit + 1, lines->offset + skipped);
        if (got < 0) {
            error_errno(error, "cannot read");
            return LINES_FAILED;
        }
        lines->start = 0;
        lines->end = (size_t)got;
        newline = find_newline(lines);
        if (newline)
            break;
        if (lines->end <= lines->limit)
            return LINES_END;
        skipped += got;
    }

    size_t size = (size_t)(newline - (lines->window + lines->start));
    *newline = '\0';
    *length = skipped ? 0 : size;
    *line = newline - *length;
    lines->start += size + 1;
    lines->offset += skipped + (int64_t)size + 1;
    return LINES_READY;
}
