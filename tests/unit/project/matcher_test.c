#include "daemon/files/matcher.h"

#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/git_config.h"
#include "daemon/files/patterns.h"
#include "daemon/files/prefilter.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <stdlib.h>

static void add_random(struct buffer *out, const char *const *pieces, size_t count, unsigned *seed)
{
    for (int left = 1 + rand_r(seed) % 4; left > 0; left--)
        buffer_add_text(out, pieces[(size_t)rand_r(seed) % count]);
}

/* The prefilter is ours and the matcher is git's, so this is what makes the prefilter safe to use.
 */
TEST(the_prefilter_passes_whatever_git_matches)
{
    static const char *const syntax[] = {"a",    "b",    "ab",  "*", "**", "?", "/",  "/",
                                         "[ab]", "[!a]", "\\a", " ", "]",  "[", "\\", "\r"};
    static const char *const paths[] = {"a",   "b",   "ab",    "ba",   "aab",  "a ",    "]",
                                        "a/a", "a/b", "ab/ab", "b/ab", "a/bb", "a/b/a", "b/a/b"};
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *git = program_find("git", "git", NULL, &error);
    AUTO_FREE char *scratch = path_join(unit_dir(), "scratch");
    AUTO_MATCHER struct matcher *matcher = matcher_new(git, scratch);
    unsigned seed = 1, match_count = 0;

    for (int round = 0; round < 600; round++) {
        AUTO_BUFFER struct buffer rules = {0};
        CLEANUP(prefilter_clear) struct prefilter prefilter = {0};
        unsigned list = matcher_new_list(matcher);
        add_random(&rules, syntax, ARRAY_COUNT(syntax), &seed);
        prefilter_init(&prefilter, &rules);
        ASSERT_OK(matcher_set_rules(matcher, list, "", &rules, &error), error);

        for (size_t i = 0; i < ARRAY_COUNT(paths); i++) {
            bool matches, passes = false;
            ASSERT_OK(matcher_ask(matcher, list, paths[i], false, &matches, &error), error);
            for (char *path = text_copy(paths[i]), *parent; path; path = parent) {
                passes |= *path && prefilter_passes(&prefilter, path, path_base(path));
                parent = *path ? relative_parent(path) : NULL;
                free(path);
            }
            ck_assert_msg(passes || !matches, "\"%s\" stops \"%s\"", rules.data, paths[i]);
            match_count += matches;
        }
    }
    ck_assert_uint_gt(match_count, 500);
}

/* Otherwise a boot would ask git about each of a project's files. */
TEST(the_default_patterns_stop_an_ordinary_name)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *patterns = patterns_load(&error);
    AUTO_STRLIST struct strlist lines = {0};
    json_to_strings(json_get(patterns, "secrets"), &lines);
    json_to_strings(json_get(patterns, "protected"), &lines);
    AUTO_BUFFER struct buffer rules = {0};
    for (size_t i = 0; i < lines.count; i++)
        buffer_printf(&rules, "%s\n", lines.items[i]);

    CLEANUP(prefilter_clear) struct prefilter prefilter = {0};
    prefilter_init(&prefilter, &rules);
    ck_assert(prefilter_passes(&prefilter, "a/prod.tfstate.1", "prod.tfstate.1"));
    ck_assert(!prefilter_passes(&prefilter, "src/config.json", "config.json"));
}

static void assert_entries(const struct strlist *entries, const char *expected)
{
    AUTO_FREE char *joined = strlist_join(entries, "|");
    ck_assert_str_eq(joined, expected);
}

TEST(a_private_config_has_no_credential)
{
    AUTO_STRLIST struct strlist host = {0};
    AUTO_STRLIST struct strlist guest = {0};
    STRLIST_ADD(&host, "remote.a.url\nhttps://me:p@ss@host/a@b", "remote.b.url\nhttps://TOKEN@host",
                "remote.c.url\nssh://git@host/c", "remote.d.url\ngit@host:d",
                "url.https://x:TOKEN@host/.insteadof\nhttps://host/", "credential.helper\nstore",
                "http.https://host/.extraheader\nAuthorization: TOKEN", "github.token\nTOKEN",
                "include.path\nsecrets", "http.proxy\nme:TOKEN@proxy:3128", "core.bare");
    git_config_add_public(&guest, &host);
    assert_entries(&guest, "remote.a.url\nhttps://host/a@b|remote.b.url\nhttps://host|"
                           "remote.c.url\nssh://git@host/c|remote.d.url\ngit@host:d|"
                           "url.https://host/.insteadof\nhttps://host/|core.bare");
}

TEST(git_reads_back_the_entries_that_were_written)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist entries = {0};
    AUTO_STRLIST struct strlist read = {0};
    AUTO_BUFFER struct buffer text = {0};
    STRLIST_ADD(&entries, "a.b\n x \"y\" \\ # ; \t", "a.flag", "a.empty\n",
                "branch.x.y\"]\\.z.note\nline\n[core]\nfsmonitor = x");
    git_config_write(&entries, &text);
    unit_write("config", text.data);

    AUTO_FREE char *program = program_find("git", "git", NULL, &error);
    AUTO_FREE char *scratch = path_join(unit_dir(), "scratch");
    AUTO_SAFE_GIT struct safe_git git = {0};
    ASSERT_OK(safe_git_init(&git, program, scratch, false, &error) &&
                  git_config_read(&git, AT_FDCWD, "config", &read, &error),
              error);
    AUTO_FREE char *expected = strlist_join(&entries, "|");
    assert_entries(&read, expected);
}

TEST(the_hosts_changes_join_the_guests)
{
    AUTO_STRLIST struct strlist before = {0};
    AUTO_STRLIST struct strlist after = {0};
    AUTO_STRLIST struct strlist guest = {0};
    STRLIST_ADD(&before, "a.kept\n1", "a.changed\n1", "a.unset\n1");
    STRLIST_ADD(&after, "a.kept\n1", "a.changed\n2", "a.unset\n1");
    STRLIST_ADD(&guest, "a.kept\n1", "a.changed\n1", "a.own\n1");
    git_config_merge(&guest, &before, &after);
    assert_entries(&guest, "a.kept\n1|a.own\n1|a.changed\n2");
}
