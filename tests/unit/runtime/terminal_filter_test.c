#include "daemon/helpers/attach/terminal_filter.h"

#include "tests/unit/unit.h"

#include <string.h>

/* Both in one piece and a byte at a time. */
static void assert_filtered(const char *input, const char *expected)
{
    const size_t steps[] = {strlen(input), 1};

    for (size_t i = 0; i < ARRAY_COUNT(steps); i++) {
        CLEANUP(terminal_filter_clear) struct terminal_filter filter = {0};
        AUTO_BUFFER struct buffer out = {0};

        for (const char *next = input; *next; next += steps[i])
            terminal_filter_add(&filter, next, steps[i], &out);
        ck_assert_str_eq(buffer_text(&out), expected);
    }
}

TEST(what_programs_draw_with_passes)
{
    static const char *const samples[] = {
        "plain\r\n\ttext\a\b",
        "\xe2\x80\x9d \xc2\xa3 \xf0\x9f\x90\x9d \xd0\x9d", /* these hold the bytes of C1 controls */
        "\033[1;38:2::1:2:3m\033[?1049h\033[6n\033[>4;2m\033[18t\033[22;0t\033[8;24;80t",
        "\0337\0338\033(B\033M",
        "\033]0;title\a\033]8;;https://example.com\033\\link\033]8;;\033\\",
        "\033]11;?\a\033]9;4;1;50\a\033]9;done\a\033]133;A\a",
        "\033]52;c;aGVsbG8=\a",
        "\033]777;notify;title;text\a",
        "\033P0;1q#0;2;0;0;0~~\033\\",
    };

    for (size_t i = 0; i < ARRAY_COUNT(samples); i++)
        assert_filtered(samples[i], samples[i]);
}

TEST(what_reaches_beyond_the_screen_is_dropped)
{
    static const char *const samples[] = {
        "a\033]52;c;?\ab",
        "a\033]52;;?\033\\b",
        "a\033]052;c;?\ab",
        "a\033]5522;type=read;\033\\b",
        "a\033]1337;File=name=eA==:eA==\ab",
        "a\033]7;file:///elsewhere\ab",
        "a\033]9;7;calc\ab",
        "a\033Ptmux;\033\033]52;c;?\a\033\\b",
        "a\033P@kitty-cmd{}\033\\b",
        "a\033_Gt=f;L2V0Yy9wYXNzd2Q=\033\\b",
        "a\033[21tb",
        "a\033[021;0tb",
        "a\033[5ib",
        "a\033[1;1;5;5;5;5*yb",
        "a\033]777;extension;word\ab",
    };

    for (size_t i = 0; i < ARRAY_COUNT(samples); i++)
        assert_filtered(samples[i], "ab");
}

TEST(other_spellings_are_seen_through)
{
    assert_filtered("\xc2\x9d"
                    "52;c;?\a",
                    "");
    assert_filtered("\x9d"
                    "52;c;?\a",
                    "52;c;?\a");
    assert_filtered("\033\r]52;c;?\a", "\r");
    assert_filtered("\033\177]52;c;?\a", "");
    assert_filtered("\033]0;x\xc2\x9c\xc2\x9d"
                    "52;c;?\a",
                    "");
    assert_filtered("\033]0;x\033]52;c;?\a", "");
}

TEST(the_ends_of_a_dropped_sequence_do_not_join)
{
    assert_filtered("\033\033]52;c;?\a]52;c;?\a", "]52;c;?\a");
    assert_filtered("\xc2\033[5i\x9d"
                    "52;c;?\a",
                    "52;c;?\a");
}

TEST(an_unfinished_string_hides_one_line)
{
    assert_filtered("\033]stray\nnext", "\nnext");
}

TEST(an_endless_string_is_dropped_and_not_kept)
{
    CLEANUP(terminal_filter_clear) struct terminal_filter filter = {0};
    AUTO_BUFFER struct buffer out = {0};
    AUTO_FREE char *chunk = memset(memory_new(MIB), 'x', MIB);

    terminal_filter_add(&filter, "\033]0;", 4, &out);
    for (int i = 0; i < 6; i++)
        terminal_filter_add(&filter, chunk, MIB, &out);
    ck_assert_uint_le(filter.held.length, 4 * MIB);
    terminal_filter_add(&filter, "\aend", 4, &out);
    ck_assert_str_eq(buffer_text(&out), "end");
}
