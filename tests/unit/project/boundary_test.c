#include "daemon/config/boundary.h"

#include "common/text.h"
#include "daemon/changes/verdict.h"
#include "daemon/config/project.h"
#include "daemon/config/project_record.h"
#include "daemon/config/settings.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <unistd.h>

static bool check(const char *path, struct error *error)
{
    const struct locations locations = {(char *)"/data/users/me", (char *)"/data/users/me/.brig",
                                        (char *)"/srv/cache/images", (char *)"/var/tmp/me/sock"};
    return boundary_check(path, "project", &locations, "/data/users/me/.config/brig", error);
}

TEST(the_system_the_home_and_brigs_own_are_refused)
{
    static const char *const cases[][2] = {
        {"/", "home"},
        {"/data/users", "home"},
        {"/data/users/me", "home"},
        {"/tmp", "system"},
        {"/etc/nginx", "system"},
        {"/usr/src", "system"},
        {"/run/user/1000", "system"},
        {"/data/users/me/.config", "holds brig's own configuration"},
        {"/data/users/me/.brig/x", "lies in brig's own state"},
        {"/srv/cache", "images"},
        {"/var/tmp/me", "socket"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        ASSERT_FAILS(check(cases[i][0], &error), error, ERROR_REFUSED, cases[i][1]);
    }
}

TEST(any_other_directory_will_do)
{
    static const char *const paths[] = {"/tmp/x",         "/etcetera",
                                        "/usr/src/app",   "/run/media/me/disk",
                                        "/var/www",       "/data/users/me/.brigade",
                                        "/data/users/meg"};
    AUTO_ERROR struct error error = {0};
    for (size_t i = 0; i < ARRAY_COUNT(paths); i++)
        ASSERT_OK(check(paths[i], &error), error);
}

TEST(a_suffix_is_a_host_name_that_tells_projects_apart)
{
    AUTO_FREE char *one = project_suffix_of("/a/My App \x1b[2J with a long name");
    AUTO_FREE char *other = project_suffix_of("/b/My App \x1b[2J with a long name");
    AUTO_FREE char *nameless = project_suffix_of("/a/\xe6\x97\xa5");
    ck_assert(text_after(one, "my-app-2j-with-"));
    ck_assert_str_ne(one, other);
    ck_assert_uint_eq(strspn(nameless, "0123456789abcdef"), strlen(nameless));
}

static void assert_withheld(const char *user_file, const char *project_file, const char *expected)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *user = json_parse(user_file, strlen(user_file), &error);
    AUTO_JSON struct json *document = json_parse(project_file, strlen(project_file), &error);
    AUTO_SETTINGS struct settings settings;
    settings_init(&settings);
    ASSERT_OK(settings_apply(&settings, user, SOURCE_USER_FILE, "/", "/", &error), error);

    AUTO_STRLIST struct strlist withheld = {0};
    const struct project project = {(char *)"/app", .document = document};
    AUTO_JSON struct json *in_force = project_settings(&project, &settings, &withheld, &error);
    ASSERT_OK(in_force, error);
    AUTO_FREE char *keys = strlist_join(&withheld, " ");
    ck_assert_str_eq(keys, expected);
    ck_assert_uint_eq(in_force->count + withheld.count, document->count);
}

TEST(an_untrusted_file_can_only_size_and_tighten)
{
    assert_withheld(
        "{}", "{\"mem\":512,\"egress\":\"standard\",\"exclude\":[\"x\"],\"review\":true}", "");
    assert_withheld("{\"egress\":\"locked\",\"review\":true}",
                    "{\"EGRESS\":\"standard\",\"review\":false,\"network\":\"shared\"}",
                    "egress review network");
}

/* A setting that is added later is withheld unless its row says that it only tightens. */
TEST(every_other_setting_waits_for_trust)
{
    for (size_t id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &setting_table[id];
        AUTO_FREE char *file = text_printf("{\"%s\":\"x\"}", setting->key);
        if (id != SETTING_MEM && id != SETTING_CPUS &&
            !(setting->traits & (SETTING_POLICY | SETTING_ADDITIVE)))
            assert_withheld("{}", file, setting->key);
    }
}

TEST(a_link_must_stay_in_the_project)
{
    static const struct {
        const char *path, *target;
        bool is_inside;
    } cases[] = {
        {"a/link", "../b", true},       {"a/new/link", "../../b", true},
        {"link", "./missing/x", true},  {"a/link", "../../x", false},
        {"link", "/etc/passwd", false}, {"link", "self/..", false},
        {"link", "way-out/x", false},   {"link", ".GIT/config", false},
    };
    unit_write("a/file", "");
    ck_assert_int_eq(symlink("/etc", "way-out"), 0);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        ck_assert_msg(verdict_link_is_inside(unit_dir(), cases[i].path, cases[i].target) ==
                          cases[i].is_inside,
                      "%s -> %s", cases[i].path, cases[i].target);
}
