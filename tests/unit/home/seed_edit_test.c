#include "daemon/home/seed_edit.h"

#include "tests/unit/unit.h"

#include <string.h>

static bool edit(const char *trust_text, const char *dir, const char *before, struct buffer *after,
                 struct error *error)
{
    AUTO_STRLIST struct strlist key = {0};
    AUTO_BUFFER struct buffer text = {0};
    STRLIST_ADD(&key, "projects", "trusted");
    buffer_add_text(&text, before);
    struct onboarding onboarding = {.trust_key = key, .trust_text = trust_text};
    return seed_edit_trust(&onboarding, dir, &text, after, error);
}

TEST(trust_is_added_once_and_numbers_stay_as_written)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer once = {0};
    AUTO_BUFFER struct buffer twice = {0};
    const char *before = "\xef\xbb\xbf{\"n\":[1.50,1e400,123456789012345678901234567890]}\r\n";
    ASSERT_OK(edit(NULL, "/a", before, &once, &error), error);
    ASSERT_OK(edit(NULL, "/a", once.data, &twice, &error), error);
    ck_assert_uint_eq(twice.length, 0);

    AUTO_JSON struct json *document = json_parse(once.data, once.length, &error);
    json_write(document, &twice);
    ck_assert_str_eq(twice.data, "{\"n\":[1.50,1e400,123456789012345678901234567890],"
                                 "\"projects\":{\"/a\":{\"trusted\":true}}}");
}

TEST(a_document_of_another_shape_is_not_edited)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer after = {0};
    ASSERT_FAILS(edit(NULL, "/a", "[]", &after, &error), error, ERROR_INVALID, "not a JSON object");
    ASSERT_FAILS(edit(NULL, "/a", "{\"projects\":[1]}", &after, &error), error, ERROR_INVALID,
                 "\"projects\" is not an object");

    AUTO_BUFFER struct buffer crowded = {0};
    while (crowded.length < MIB)
        buffer_add_text(&crowded, "[1,");
    ASSERT_FAILS(edit(NULL, "/a", crowded.data, &after, &error), error, ERROR_LIMIT, "values");
    ck_assert_uint_eq(after.length, 0);
}

TEST(a_directory_stays_text_in_a_file_that_is_not_json)
{
    const char *pattern = "\n[projects.{dir}]\ntrusted = true";
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer once = {0};
    AUTO_BUFFER struct buffer twice = {0};
    ASSERT_OK(edit(pattern, "/a\"]\nb", "x = 1", &once, &error), error);
    ck_assert_str_eq(once.data, "x = 1\n\n[projects.\"/a\\\"]\\nb\"]\ntrusted = true\n");
    ASSERT_OK(edit(pattern, "/a\"]\nb", once.data, &twice, &error), error);
    ck_assert_uint_eq(twice.length, 0);
    ASSERT_FAILS(edit(pattern, "/\xff", "", &twice, &error), error, ERROR_INVALID, "UTF-8");
}
