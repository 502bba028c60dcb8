#include "daemon/lib/yaml.h"

#include "tests/unit/unit.h"

#include <string.h>

static void assert_reads_as(const char *yaml, const char *json)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *document = yaml_parse(yaml, strlen(yaml), &error);
    ASSERT_OK(document, error);
    AUTO_BUFFER struct buffer text = {0};
    json_write(document, &text);
    ck_assert_str_eq(buffer_text(&text), json);
}

static void assert_refused(const char *yaml, enum error_code code, const char *words)
{
    AUTO_ERROR struct error error = {0};
    ASSERT_FAILS(yaml_parse(yaml, strlen(yaml), &error), error, code, words);
}

TEST(plain_scalars_are_typed_only_as_json_would)
{
    assert_reads_as("[1, -2.5e3, True, ~, null, no, 0600, 1.2.3, 1_000, '1', !!str 2, .5]",
                    "[1,-2.5e3,true,null,null,\"no\",\"0600\",\"1.2.3\",\"1_000\",\"1\",\"2\","
                    "\".5\"]");
}

TEST(files_as_people_save_them_read_the_same)
{
    static const char *const spellings[] = {
        "a: [b]",
        "\357\273\277a: [b]\n",
        "a:\r\n  - b  \r\n\r\n",
        "---\n# note\na: [b]\n...\n",
        "a: [b]\n---\n",
        "\t{\n\t\"a\":[\"b\"]\n}\n",
    };
    for (size_t i = 0; i < ARRAY_COUNT(spellings); i++)
        assert_reads_as(spellings[i], "{\"a\":[\"b\"]}");
    assert_reads_as("# only a note\n", "null");
    assert_reads_as("[\"\\ud83d\\ude00\"]", "[\"\xf0\x9f\x98\x80\"]");

    static const char utf16[] = "\xff\xfe"
                                "a\0:\0 \0b\0";
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *document = yaml_parse(utf16, sizeof utf16 - 1, &error);
    ck_assert_pstr_eq(json_get_string(document, "a"), "b");
}

TEST(values_know_their_lines)
{
    static const char text[] = "# note\na:\n  - b\n\n  - c\n";
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *document = yaml_parse(text, strlen(text), &error);
    ck_assert_uint_eq(json_get(document, "a")->line, 2);
    ck_assert_uint_eq(json_get(document, "a")->items[1]->line, 5);
}

TEST(mistakes_are_explained_with_their_line)
{
    assert_refused("a: 1\nb: 2\na: 3\n", ERROR_INVALID, "line 3: \"a\" is given twice");
    assert_refused("a:\n\tb: 1\n", ERROR_INVALID, "line 2: a tab cannot indent");
    assert_refused("```yaml\na: 1\n```\n", ERROR_INVALID, "line 1: this is a Markdown fence");
    assert_refused("// note\n{\n\"a\": 1}\n", ERROR_INVALID, "line 1: a comment starts with");
    assert_refused("a:\302\2401\nb: 2\n", ERROR_INVALID, "line 1: it has a no-break space");
    assert_refused("a: 1\nb: caf\xe9 x\n", ERROR_INVALID, "line 2");
    assert_refused("a: \"open\nb: 1\n", ERROR_INVALID, "starts on line 1");
    assert_refused("a: 1\n---\nb: 2\n", ERROR_INVALID, "line 3: a second document");
    assert_refused("a: \"x\\0y\"\n", ERROR_INVALID, "NUL");
    assert_refused("[a]: 1\n", ERROR_INVALID, "a key must be text");
    assert_refused("a: !keep\n", ERROR_INVALID, "put quotes");
}

TEST(aliases_are_copied_but_cannot_loop_or_explode)
{
    assert_reads_as("a: &x [1]\nb: *x\n", "{\"a\":[1],\"b\":[1]}");
    assert_refused("a: &x [*x]\n", ERROR_INVALID, "no anchor &x");

    AUTO_BUFFER struct buffer text = {0};
    buffer_add_text(&text, "a0: &a0 [x]\n");
    for (int i = 1; i < 25; i++)
        buffer_printf(&text, "a%d: &a%d [*a%d, *a%d, *a%d]\n", i, i, i - 1, i - 1, i - 1);
    assert_refused(text.data, ERROR_LIMIT, "aliases make the document too large");
}

TEST(depth_and_size_are_limited)
{
    AUTO_BUFFER struct buffer text = {0};
    while (text.length < YAML_SIZE_MAX)
        buffer_add_char(&text, '[');
    assert_refused(text.data, ERROR_LIMIT, "levels deep");
    buffer_add_char(&text, '[');
    assert_refused(text.data, ERROR_LIMIT, "larger than");
}
