#include "daemon/lib/stored.h"

#include "tests/unit/unit.h"

static void assert_written(const struct stored_format *format, struct json *object,
                           const char *expected)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer text = {0};
    struct stat status;

    json_set_int(object, "a", 1);
    ASSERT_OK(stored_write(format, "file", object, FILE_DURABLE, &error), error);
    ASSERT_OK(file_read("file", KIB, &text, &error), error);
    ck_assert_str_eq(text.data, expected);
    ck_assert(stat("file", &status) == 0 && status.st_mode == (S_IFREG | 0600));

    AUTO_JSON struct json *read = stored_read(format, "file", &error);
    ASSERT_OK(json_equal(read, object), error);
    json_free(object);
}

TEST(a_format_decides_the_bytes)
{
    const struct stored_format plain = {3, KIB}, unversioned = {0, KIB};
    const struct stored_format indented = {3, KIB, .is_indented = true};

    assert_written(&plain, stored_new(&plain), "{\"version\":3,\"a\":1}\n");
    assert_written(&plain, json_new(JSON_OBJECT), "{\"a\":1,\"version\":3}\n");
    assert_written(&unversioned, stored_new(&unversioned), "{\"a\":1}\n");
    assert_written(&indented, stored_new(&indented), "{\n  \"version\": 3,\n  \"a\": 1\n}\n");
}

TEST(each_reason_for_not_reading_has_its_code)
{
    static const struct {
        const char *text;
        enum error_code code;
    } cases[] = {
        {"", ERROR_INVALID},
        {"[]", ERROR_INVALID},
        {"{}", ERROR_INVALID},
        {"{\"version\":1", ERROR_INVALID},
        {"{\"version\":2}", ERROR_UNSUPPORTED},
        {"{\"version\":1,\"long\":true}", ERROR_LIMIT},
    };
    const struct stored_format format = {.version = 1, .size_max = 16};
    AUTO_ERROR struct error error = {0};

    ASSERT_FAILS(stored_read(&format, "file", &error), error, ERROR_NOT_FOUND, "file");
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        unit_write("file", cases[i].text);
        ASSERT_FAILS(stored_read(&format, "file", &error), error, cases[i].code, "file");
    }
}

TEST(a_format_may_allow_a_file_without_a_version)
{
    const struct stored_format format = {1, KIB, .may_lack_version = true};
    AUTO_ERROR struct error error = {0};

    unit_write("file", "{}");
    AUTO_JSON struct json *read = stored_read(&format, "file", &error);
    ASSERT_OK(read, error);
    unit_write("file", "{");
    ASSERT_FAILS(stored_read(&format, "file", &error), error, ERROR_INVALID, "damaged");
}

TEST(a_removed_directory_comes_back_only_if_the_format_says_so)
{
    struct stored_format format = {1, KIB};
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *object = stored_new(&format);

    ASSERT_FAILS(stored_write(&format, "a/b/file", object, FILE_VOLATILE, &error), error,
                 ERROR_NOT_FOUND, "a/b/file");
    format.makes_dir = true;
    ASSERT_OK(stored_write(&format, "a/b/file", object, FILE_VOLATILE, &error), error);
}
