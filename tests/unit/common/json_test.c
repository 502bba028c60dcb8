#include "common/json.h"

#include "tests/unit/unit.h"

#include <string.h>

static struct json *parse(const char *text, struct error *error)
{
    return json_parse(text, strlen(text), error);
}

static void assert_rewritten(const char *text, const char *expected)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *json = parse(text, &error);
    AUTO_BUFFER struct buffer out = {0};
    ASSERT_OK(json, error);
    json_write(json, &out);
    ck_assert_str_eq(out.data, expected);
}

static void assert_refused(const char *text, enum error_code code, const char *words)
{
    AUTO_ERROR struct error error = {0};
    ASSERT_FAILS(parse(text, &error), error, code, words);
}

TEST(numbers_and_order_are_kept_as_written)
{
    assert_rewritten("{ \"b\": [1.50, 1e400, 18446744073709551617], \"a\": null }",
                     "{\"b\":[1.50,1e400,18446744073709551617],\"a\":null}");
    assert_rewritten("\xef\xbb\xbf[true]\r\n", "[true]");
    assert_rewritten("\"\\ud83d\\ude00 \\u0000\"", "\"\xf0\x9f\x98\x80 \\u0000\"");
}

TEST(every_pair_of_bytes_survives_a_round_trip)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer bytes = {0};
    for (int pair = 0; pair < 0x10000; pair++) {
        buffer_add_char(&bytes, (char)(pair >> 8));
        buffer_add_char(&bytes, (char)pair);
    }
    buffer_add_text(&bytes, "\xed\xb2\x80\xed\xa0\x80");
    AUTO_JSON struct json *string = json_new_scalar(JSON_STRING, bytes.data, bytes.length);
    AUTO_BUFFER struct buffer text = {0};
    json_write(string, &text);
    AUTO_JSON struct json *again = json_parse(text.data, text.length, &error);
    ASSERT_OK(again, error);
    ck_assert(json_equal(string, again));
}

TEST(what_yajl_lets_through_is_refused)
{
    assert_refused("{\"a\":1,\"b\":2,\"a\":3}", ERROR_INVALID, "\"a\" appears twice");
    assert_refused("{\"a\":1}\"abc", ERROR_INVALID, "closing quote");
    assert_refused("\"\xc0\xaf\"", ERROR_INVALID, "not UTF-8");
    assert_refused("\"\\ud800x\"", ERROR_INVALID, "lone surrogate");
    assert_refused("{\"a\\u0000b\":1}", ERROR_INVALID, "NUL");
    assert_refused("[1] // note", ERROR_INVALID, "line 1");
    assert_refused("{\n\"a\":\n}", ERROR_INVALID, "line 3");
    assert_refused("", ERROR_INVALID, "invalid JSON");
}

TEST(depth_is_limited)
{
    AUTO_BUFFER struct buffer text = {0};
    for (int i = 0; i < 2 * JSON_DEPTH_MAX; i++)
        buffer_add_char(&text, i < JSON_DEPTH_MAX ? '[' : ']');
    assert_rewritten(text.data, text.data);
    text.data[JSON_DEPTH_MAX] = '[';
    assert_refused(text.data, ERROR_LIMIT, "nested");
}

TEST(a_string_with_nul_is_not_a_c_string)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *json = parse("{\"path\":\"/safe\\u0000/other\"}", &error);
    ck_assert_ptr_null(json_get_string(json, "path"));
}

TEST(members_are_replaced_in_place_and_taken_out)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *json = parse("{\"a\":1,\"b\":2,\"c\":3}", &error);
    json_set_string(json, "a", "x");
    json_free(json_take(json, "b"));
    json_push(json_ensure(json, "d", JSON_ARRAY), json_new_bool(false));
    AUTO_BUFFER struct buffer out = {0};
    json_write(json, &out);
    ck_assert_str_eq(out.data, "{\"a\":\"x\",\"c\":3,\"d\":[false]}");
}
