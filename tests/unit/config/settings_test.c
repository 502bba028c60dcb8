#include "daemon/config/setting_value.h"
#include "daemon/lib/yaml.h"
#include "tests/unit/unit.h"

#include <string.h>

static bool apply(struct settings *settings, enum setting_source source, const char *yaml,
                  struct error *error)
{
    AUTO_JSON struct json *values = yaml_parse(yaml, strlen(yaml), error);
    return values && settings_apply(settings, values, source, "/absent/dir", "/absent/home", error);
}

static void give(struct settings *settings, enum setting_source source, const char *yaml)
{
    AUTO_ERROR struct error error = {0};
    ASSERT_OK(apply(settings, source, yaml, &error), error);
}

static void assert_choices(const struct settings *settings, const char *expected)
{
    AUTO_JSON struct json *choices = settings_choices(settings);
    AUTO_BUFFER struct buffer text = {0};
    json_write(choices, &text);
    ck_assert_str_eq(text.data, expected);
}

TEST(the_higher_source_wins_in_either_order)
{
    for (enum setting_source low = SOURCE_PROFILE; low < SOURCE_FLAG; low++) {
        AUTO_SETTINGS struct settings settings;
        settings_init(&settings);
        give(&settings, low, "mem: 100");
        give(&settings, low + 1, "{mem: 200, cpus: 2}");
        give(&settings, low, "cpus: 1");
        ck_assert_int_eq(settings_number(&settings, SETTING_MEM), 200);
        ck_assert_int_eq(settings_number(&settings, SETTING_CPUS), 2);
    }
}

TEST(a_stricter_file_beats_what_is_remembered_but_does_not_erase_it)
{
    AUTO_SETTINGS struct settings settings;
    settings_init(&settings);
    give(&settings, SOURCE_USER_FILE, "{egress: locked, network: shared, mem: 100}");
    give(&settings, SOURCE_REMEMBERED, "{egress: open, network: offline}");
    ck_assert_str_eq(settings_text(&settings, SETTING_EGRESS), "locked");
    ck_assert_str_eq(settings_text(&settings, SETTING_NETWORK), "offline");
    assert_choices(&settings, "{\"network\":\"offline\",\"egress\":\"open\"}");
}

TEST(denials_add_up_and_allowances_do_not)
{
    AUTO_SETTINGS struct settings settings;
    settings_init(&settings);
    give(&settings, SOURCE_FLAG, "{deny-host: 'c, a', allow-host: [x], danger: on}");
    give(&settings, SOURCE_USER_FILE, "{deny_host: [b, a], allow_host: y}");
    AUTO_FREE char *denied = strlist_join(settings_list(&settings, SETTING_DENY_HOST), " ");
    ck_assert_str_eq(denied, "a b c");
    assert_choices(&settings, "{\"allow_host\":[\"x\"],\"deny_host\":[\"a\",\"c\"]}");
}

TEST(remembered_paths_are_absolute)
{
    AUTO_SETTINGS struct settings settings;
    settings_init(&settings);
    give(&settings, SOURCE_FLAG, "{workspace: '~/w', mount: ['../m:ro'], image: 'oci:out:v1'}");
    assert_choices(&settings, "{\"workspace\":\"/absent/home/w\",\"mount\":[\"/absent/m:ro\"],"
                              "\"image\":\"oci:/absent/dir/out:v1\"}");
}

TEST(a_profile_s_variable_beats_the_general_one)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist env = {0};
    AUTO_SETTINGS struct settings settings;
    settings_init(&settings);
    STRLIST_ADD(&env, "BRIG_CLAUDE_CODE_MEM=300", "BRIG_MEM=200", "BRIG_CODEX_CPUS=x",
                "BRIG_EGRESS=", "BRIG_TRUST_WORKSPACE=Off", "BRIG_SKILLS=Yes");
    ASSERT_OK(settings_apply_variables(&settings, &env, "claude-code", NULL, &error), error);
    ck_assert_int_eq(settings_number(&settings, SETTING_MEM), 300);
    ck_assert(!settings_chosen(&settings, SETTING_EGRESS));
    ck_assert(!settings_on(&settings, SETTING_TRUST_WORKSPACE));
    ck_assert(settings_on(&settings, SETTING_SKILLS));
    ASSERT_FAILS(settings_apply_variables(&settings, &env, "codex", NULL, &error), error,
                 ERROR_INVALID, "BRIG_CODEX_CPUS: \"x\" is not a whole number");
}

TEST(a_list_cannot_grow_past_what_can_be_read_back)
{
    AUTO_BUFFER struct buffer full = {0};
    buffer_add_text(&full, "exclude:\n");
    for (int i = 0; i < SETTING_ENTRIES_MAX; i++)
        buffer_printf(&full, "- file%d\n", i);

    AUTO_ERROR struct error error = {0};
    AUTO_SETTINGS struct settings settings;
    settings_init(&settings);
    give(&settings, SOURCE_REMEMBERED, full.data);
    give(&settings, SOURCE_FLAG, "exclude: file0");
    ASSERT_FAILS(apply(&settings, SOURCE_FLAG, "exclude: more", &error), error, ERROR_LIMIT,
                 "brig rm");
}

TEST(a_bad_entry_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        {"mem: 100\negres: open", "line 2: unknown setting \"egres\"; did you mean \"egress\"?"},
        {"network: none", "\"none\" is not one of shared, isolated, offline"},
        {"mem: 4G", "\"4G\" is not a whole number"},
        {"mem: [1]", "single value"},
        {"mem: 100\nMEM: 200", "set twice"},
        {"here: true", "cannot be set in a file"},
        {"- mem", "key: value"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_SETTINGS struct settings settings;
        settings_init(&settings);
        ASSERT_FAILS(apply(&settings, SOURCE_USER_FILE, cases[i][0], &error), error, ERROR_INVALID,
                     cases[i][1]);
    }
}

TEST(a_switch_takes_only_the_known_words)
{
    static const char *const unknown[] = {"never", "n", "y", "none", "disabled", "2", "offf"};
    AUTO_SETTINGS struct settings settings;

    settings_init(&settings);
    give(&settings, SOURCE_FLAG, "{danger: ' YES ', skills: 1, broker: Off, git_identity: 0}");
    ck_assert(settings_on(&settings, SETTING_DANGER) && settings_on(&settings, SETTING_SKILLS));
    ck_assert(!settings_on(&settings, SETTING_BROKER) &&
              !settings_on(&settings, SETTING_GIT_IDENTITY));

    for (size_t i = 0; i < ARRAY_COUNT(unknown); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_JSON struct json *values = json_new(JSON_OBJECT);

        json_set_string(values, "danger", unknown[i]);
        ASSERT_FAILS(settings_apply(&settings, values, SOURCE_USER_FILE, NULL, NULL, &error), error,
                     ERROR_INVALID, "neither on nor off");
    }
}
