#include "daemon/secret/document.h"

#include "tests/unit/unit.h"

static const struct profile_secret whole = {.name = "a"};
static const struct profile_secret login = {.name = "a", .expiry_field = "expires"};
static const struct profile_secret token = {.name = "a", .field = "token"};

static bool extract(const struct profile_secret *declared, bool for_file, const char *text,
                    struct secret *secret, struct error *error)
{
    AUTO_BUFFER struct buffer source = {0};
    buffer_add_text(&source, text);
    return document_extract(declared, for_file, &source, secret, error);
}

static void assert_value(const struct profile_secret *declared, bool for_file, const char *text,
                         const char *value)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(secret_clear) struct secret secret = {0};
    ASSERT_OK(extract(declared, for_file, text, &secret, &error), error);
    ck_assert_str_eq(secret.value.data, value);
}

static void assert_refused(const struct profile_secret *declared, const char *text,
                           enum error_code code, const char *words)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(secret_clear) struct secret secret = {0};
    ASSERT_FAILS(extract(declared, false, text, &secret, &error), error, code, words);
}

static int64_t expiry_of(const char *text)
{
    AUTO_BUFFER struct buffer value = {0};
    buffer_add_text(&value, text);
    return document_expiry_ms(&value, "expires");
}

TEST(a_variable_loses_its_white_space_and_a_file_only_its_mark)
{
    assert_value(&whole, false, "\xef\xbb\xbf one two \r\n\r\n", "one two");
    assert_value(&login, true, "\xef\xbb\xbf{}\r\n", "{}\r\n");
    assert_refused(&whole, " \n", ERROR_NOT_FOUND, "empty");
    assert_refused(&whole, "\xff\xfet", ERROR_INVALID, "UTF-16");
    assert_refused(&login, "{\"cut\":", ERROR_INVALID, "should be JSON");
}

TEST(the_shallowest_field_is_taken_and_a_tie_is_refused)
{
    assert_value(&token, false,
                 "{\"other\":{\"x\":{\"token\":\"deep\"}},\"a\":{\"token\":\"mine\"}}", "mine");
    assert_value(&token, false, "[{\"token\":{\"a\":1}}]", "{\"a\":1}");
    assert_refused(&token, "[{\"token\":\"a\"},{\"token\":\"b\"}]", ERROR_INVALID, "several");
    assert_refused(&token, "{\"token\":null}", ERROR_NOT_FOUND, "no \"token\"");
    assert_refused(&token, "{\"token\":\"\"}", ERROR_NOT_FOUND, "no \"token\"");
}

TEST(an_expiry_may_be_milliseconds_seconds_or_a_date)
{
    const int64_t expected = 1800000000000;
    ck_assert_int_eq(expiry_of("{\"a\":{\"expires\":1800000000000}}"), expected);
    ck_assert_int_eq(expiry_of("{\"expires\":1.8e9}"), expected);
    ck_assert_int_eq(expiry_of("{\"expires\":\"1800000000\"}"), expected);
    ck_assert_int_eq(expiry_of("{\"expires\":\"2027-01-15T08:00:00Z\"}"), expected);
    ck_assert_int_eq(expiry_of("{\"expires\":\"2027-01-15T02:30:00.25-05:30\"}"), expected);
    ck_assert_int_eq(expiry_of("{\"expires\":1e300}"), 0);
    ck_assert_int_eq(expiry_of("{\"expires\":\"soon\"}"), 0);
    ck_assert_int_eq(expiry_of("not JSON"), 0);
}

TEST(the_tokens_of_a_login_are_its_long_strings)
{
    AUTO_BUFFER struct buffer value = {0};
    buffer_add_text(&value, "{\"a\":[\"0123456789abcdefghijk\",\"short\","
                            "\"https://example.test/auth/scope\"]}");
    AUTO_STRLIST struct strlist tokens = {0};
    document_list_tokens(&value, &tokens);
    ck_assert_uint_eq(tokens.count, 1);
    ck_assert_str_eq(tokens.items[0], "0123456789abcdefghijk");
}
