#include "common/text.h"

#include "common/digest.h"
#include "common/env.h"
#include "common/suggest.h"
#include "tests/unit/unit.h"

static void assert_new(char *actual, const char *expected)
{
    AUTO_FREE char *owned = actual;
    ck_assert_str_eq(owned, expected);
}

TEST(printable_text_cannot_drive_a_terminal)
{
    assert_new(text_printable("caf\xc3\xa9"), "caf\xc3\xa9");
    assert_new(text_printable("a\x1b[2J\n\r\x7f"), "a\\x1b[2J\\n\\x0d\\x7f");
    assert_new(text_printable("\xc2\x9b \xe2\x80\xa8 \x9b \xe2\x80"),
               "\\u009b \\u2028 \\x9b \\xe2\\x80");
}

TEST(numbers_fill_their_text)
{
    int64_t value = 0;
    ck_assert(text_to_int("-12", -20, 20, &value) && value == -12);
    static const char *const bad[] = {"",   "-",   " 1", "+1",
                                      "1 ", "0x1", "21", "99999999999999999999"};
    for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
        ck_assert_msg(!text_to_int(bad[i], -20, 20, &value), "%s", bad[i]);
}

TEST(shell_words_are_quoted_when_they_must_be)
{
    assert_new(text_shell_word("a/b-c.d"), "a/b-c.d");
    assert_new(text_shell_word(""), "''");
    assert_new(text_shell_word("it's $HOME"), "'it'\\''s $HOME'");
}

TEST(sizes_are_short)
{
    assert_new(text_size(999), "999 B");
    assert_new(text_size(1536), "1.5 KiB");
    assert_new(text_size(700 * MIB), "700 MiB");
}

TEST(the_nearest_word_is_suggested)
{
    static const char *const cases[][2] = {
        {"stpo", "stop"}, {"SHELL", "shell"}, {"prof", "profiles"}, {"banana", NULL}};
    static const char *const known[] = {"shell", "stop", "profiles"};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct suggestion guess = {.typed = cases[i][0]};
        for (size_t k = 0; k < ARRAY_COUNT(known); k++)
            suggestion_offer(&guess, known[k]);
        ck_assert_pstr_eq(guess.best, cases[i][1]);
    }
}

TEST(variables_are_copied_by_name_or_prefix)
{
    AUTO_STRLIST struct strlist from = {0};
    AUTO_STRLIST struct strlist to = {0};
    STRLIST_ADD(&from, "TERM=a", "TERMINFO=b", "LC_ALL=c", "EMPTY=");
    env_set(&to, "TERM", "old");
    env_copy(&to, &from, (const char *const[]){"TERM", "LC_*", NULL});
    assert_new(strlist_join(&to, " "), "TERM=a LC_ALL=c");
    ck_assert_ptr_null(env_get(&from, "EMPTY"));
    ck_assert_ptr_null(to.items[to.count]);
}

TEST(digests_are_sha256)
{
    struct digest digest = digest_of("abc", 3);
    ck_assert_str_eq(digest.hex,
                     "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}
