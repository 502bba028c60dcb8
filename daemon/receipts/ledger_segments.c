#include "daemon/receipts/ledger_segments.h"

#include "common/file.h"
#include "common/text.h"
#include "daemon/receipts/receipt.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    NUMBER_WIDTH = 18
}; /* so that names sort as their numbers do */

char *segments_path(const char *dir, int64_t number, const char *suffix)
{
    return text_printf("%s/%0*" PRId64 "%s", dir, NUMBER_WIDTH, number, suffix);
}

void segment_numbers_clear(struct segment_numbers *numbers)
{
    memory_release(&numbers->items);
    numbers->count = 0;
}

bool segments_list(const char *dir, const char *suffix, struct segment_numbers *numbers,
                   struct error *error)
{
    AUTO_STRLIST struct strlist names = {0};
    if (!file_list(AT_FDCWD, dir, &names, error))
        return error_forgive(error, ERROR_NOT_FOUND);

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strspn(name, "0123456789") == NUMBER_WIDTH && text_equal(name + NUMBER_WIDTH, suffix))
            *ARRAY_PUSH(numbers->items, numbers->count) = strtoll(name, NULL, 10);
    }
    return true;
}

bool segments_open(const char *dir, int64_t segment, struct lines *lines, struct error *error)
{
    AUTO_FREE char *path = segments_path(dir, segment, LEDGER_SEGMENT_SUFFIX);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_errno(error, "cannot open %s", path);
    lines_init(lines, fd, 0, RECEIPT_MAX);
    return true;
}

void segment_reader_clear(struct segment_reader *reader)
{
    lines_clear(&reader->lines);
}

/* Sets `next` to the segment after the reader's, or to 0. */
static bool find_next(const struct segment_reader *reader, int64_t *next, struct error *error)
{
    CLEANUP(segment_numbers_clear) struct segment_numbers segments = {0};
    *next = 0;
    if (!segments_list(reader->dir, LEDGER_SEGMENT_SUFFIX, &segments, error))
        return false;
    for (size_t i = segments.count; i > 0 && segments.items[i - 1] > reader->segment; i--)
        *next = segments.items[i - 1];
    return true;
}

enum lines_status segment_reader_next(struct segment_reader *reader, const char **line,
                                      size_t *length, struct error *error)
{
    /* A segment is complete only once the next one exists, so it is read again after looking. */
    for (int64_t next = 0;;) {
        enum lines_status status =
            reader->lines.window ? lines_next(&reader->lines, line, length, error) : LINES_END;
        if (status != LINES_END) {
            reader->line_number++;
            return status;
        }
        if (next == 0) {
            if (!find_next(reader, &next, error))
                return LINES_FAILED;
            if (next == 0)
                return LINES_END;
            continue;
        }

        lines_clear(&reader->lines);
        reader->segment = next;
        reader->line_number = next = 0;
        if (!segments_open(reader->dir, reader->segment, &reader->lines, error) &&
            !error_forgive(error, ERROR_NOT_FOUND))
            return LINES_FAILED;
    }
}
