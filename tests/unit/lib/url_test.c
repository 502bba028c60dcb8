#include "daemon/lib/url.h"

#include "common/memory.h"
#include "tests/unit/unit.h"

TEST(a_url_loses_its_credentials)
{
    static const char *const cases[][2] = {
        {"https://a.test/x/", "https://a.test/x/"},
        {"http://me:p@ss@a.test:81/@scope/", "http://a.test:81/@scope/"},
        {"http://[::1]:81/", "http://[::1]:81/"},
        {"https://a.test/x?token=secret", "https://a.test/x"},
        {"https://me:sec/ret@a.test/", NULL},
        {"https://a.test/\nregistry=b", NULL},
        {"file:///mirror", NULL},
        {"https://", NULL},
        {NULL, NULL},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_FREE char *url = url_public(cases[i][0]);
        ck_assert_pstr_eq(url, cases[i][1]);
    }
}

TEST(a_url_is_split_at_its_last_at_sign_and_after_its_brackets)
{
    struct url_parts parts;
    ck_assert(!url_split("git@a.test:x", &parts));
    ck_assert(url_split("see http://me:p@ss@[::1]:81/x@y", &parts));
    ck_assert_str_eq(parts.login, "me:p@ss@[::1]:81/x@y");
    ck_assert_str_eq(parts.host, "[::1]:81/x@y");
    ck_assert_str_eq(parts.port, ":81/x@y");
    ck_assert_str_eq(parts.rest, "/x@y");
}

TEST(only_the_user_of_ssh_stays_in_a_text)
{
    AUTO_FREE char *text = url_drop_logins(
        "url.https://token@a.test/.insteadof\nssh://git@b.test ssh://me:pw@c.test/d@e");
    ck_assert_str_eq(text, "url.https://a.test/.insteadof\nssh://git@b.test ssh://c.test/d@e");
}

TEST(a_scheme_starts_with_a_letter)
{
    ck_assert_uint_eq(url_scheme_length("git+ssh://a"), 7);
    ck_assert_uint_eq(url_scheme_length("1a://a"), 0);
    ck_assert_uint_eq(url_scheme_length("a b://a"), 0);
}
