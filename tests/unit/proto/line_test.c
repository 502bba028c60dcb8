#include "proto/line.h"

#include "tests/unit/unit.h"

#include <string.h>

/* Feeds the input in pieces of one size, and notes what comes out. */
static void assert_split(const char *input, size_t piece, const char *expected)
{
    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = 8};
    AUTO_BUFFER struct buffer seen = {0};
    for (size_t at = 0; at < strlen(input); at += piece) {
        buffer_add(&reader.pending, input + at, strnlen(input + at, piece));
        const char *line = NULL;
        size_t length = 0;
        enum line_status status;
        while ((status = line_reader_next(&reader, &line, &length)) != LINE_WAITING) {
            if (status == LINE_READY)
                buffer_printf(&seen, "[%.*s]", (int)length, line);
            else
                buffer_add_char(&seen, '!');
        }
        ck_assert_uint_le(reader.pending.length, reader.limit);
    }
    ck_assert_str_eq(buffer_text(&seen), expected);
}

TEST(lines_are_the_same_however_they_arrive)
{
    static const char input[] = "one\n\n \r\n12345678\n123456789\nvery much too long\nend\nrest";
    for (size_t piece = 1; piece <= sizeof input; piece++)
        assert_split(input, piece, "[one][12345678]!![end]");
}
