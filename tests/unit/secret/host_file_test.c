#include "daemon/secret/host_file.h"

#include "daemon/secret/dotenv.h"
#include "tests/unit/unit.h"

#include <unistd.h>

TEST(a_host_file_may_be_json5_and_only_its_live_references_count)
{
    unit_write("config.json", "// uses $COMMENTED\r\n"
                              "{\n"
                              "\tHOST: '$REPLACED', /* it's\n $HIDDEN */\n"
                              "  \"url\": \"http://localhost:11434/v1\", // the host's\n"
                              "  keys:[\"$ONE\", \"${two}-$ONE\", \"$HOME/a $5 ${open\",],\n"
                              "}\n");
    AUTO_JSON struct json *set = json_new(JSON_OBJECT);
    json_set_string(set, "HOST", "127.0.0.1");
    struct host_file file = {.source = "~/config.json", .set = set};

    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_STRLIST struct strlist variables = {0};
    ASSERT_OK(host_file_render(&file, unit_dir(), true, NULL, &text, &variables, &error), error);
    ck_assert_str_eq(text.data, "{\"url\":\"http://host.brig.internal:11434/v1\","
                                "\"keys\":[\"$ONE\",\"${two}-$ONE\",\"$HOME/a $5 ${open\"],"
                                "\"HOST\":\"127.0.0.1\"}\n");
    AUTO_FREE char *names = strlist_join(&variables, " ");
    ck_assert_str_eq(names, "ONE two");

    unit_write("config.json", "/* a\n b */\n{a: 1,\n a: 2}\n");
    ASSERT_FAILS(host_file_render(&file, unit_dir(), true, NULL, &text, &variables, &error), error,
                 ERROR_INVALID, "config.json: line 4");
}

static void assert_value_of_a(const char *text, const char *entry)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist wanted = {0};
    AUTO_STRLIST struct strlist env = {0};
    strlist_add(&wanted, "A");
    ASSERT_OK(dotenv_parse(text, &wanted, &env, &error), error);
    AUTO_FREE char *joined = strlist_join(&env, "|");
    ck_assert_str_eq(joined, entry);
}

TEST(dotenv_is_read_as_people_write_it)
{
    assert_value_of_a("\357\273\277A=1\r\nB=2\r\n", "A=1");
    assert_value_of_a("A=old\n\n  export A = a#b  # note\n", "A=a#b");
    assert_value_of_a("A=\"one \\\"two\\\"\\n$(three)\" # note", "A=one \"two\"\n$(three)");
    assert_value_of_a("A='a\\n\r\nb'", "A=a\\n\nb");
    assert_value_of_a("# A=1\nAA=2\nnot an assignment\nB='\nA=inside B\n'\n", "");
}

TEST(dotenv_is_never_read_through_a_link)
{
    AUTO_ERROR struct error error = {0};
    struct strlist none = {0};
    ASSERT_OK(dotenv_read(".", &none, &none, &error), error);
    unit_write("elsewhere", "A=1\n");
    ck_assert_int_eq(symlink("elsewhere", ".env"), 0);
    ASSERT_FAILS(dotenv_read(".", &none, &none, &error), error, ERROR_REFUSED, ".env");
}
