#include "daemon/config/catalog.h"

#include "common/text.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/stat.h>

#define BODY "kind: shell\nimage: x\nguestHome: /home/a\ncpus: 1\n"

static void assert_found(struct catalog *catalog, const char *typed, const char *name,
                         int64_t memory_mb)
{
    AUTO_ERROR struct error error = {0};
    AUTO_PROFILE const struct profile *profile = catalog_find(catalog, "dir", typed, &error);
    ASSERT_OK(profile, error);
    ck_assert_str_eq(profile->name, name);
    ck_assert_int_eq(profile->memory_mb, memory_mb);
}

static void assert_refused(struct catalog *catalog, const char *typed, enum error_code code,
                           const char *words)
{
    AUTO_ERROR struct error error = {0};
    ASSERT_FAILS(catalog_find(catalog, "dir", typed, &error), error, code, words);
}

TEST(built_ins_are_found_by_name_and_alias)
{
    struct catalog *catalog = catalog_new();
    assert_found(catalog, "claude", "claude-code", 4096);
    assert_found(catalog, "debian", "debian", 2048);
    assert_refused(catalog, "cluade", ERROR_NOT_FOUND, "did you mean \"claude\"");
    assert_refused(catalog, "../zzz", ERROR_NOT_FOUND, "`brig profiles`");
    ck_assert(catalog_built_in(catalog, "ubuntu")->run_as_root);
    ck_assert(!catalog_built_in(catalog, "debian")->run_as_root);
    catalog_free(catalog);
}

TEST(files_are_followed_as_they_change)
{
    struct catalog *catalog = catalog_new();
    AUTO_ERROR struct error error = {0};
    unit_write("dir/any.YML", "name: claude-code\nmem: 100\n" BODY);
    assert_found(catalog, "claude", "claude-code", 100);
    AUTO_PROFILE const struct profile *held = catalog_find(catalog, "dir", "claude", &error);

    unit_write("dir/any.YML", "name: claude-code\nmem: 2000\n" BODY);
    assert_found(catalog, "claude", "claude-code", 2000);
    ck_assert_int_eq(held->memory_mb, 100);

    ck_assert_int_eq(remove("dir/any.YML"), 0);
    ck_assert_int_eq(remove("dir"), 0);
    assert_found(catalog, "claude", "claude-code", 4096);
    catalog_free(catalog);
}

TEST(a_broken_override_is_known_however_its_name_is_written)
{
    static const char *const texts[] = {
        "Name: debian\nmem: lots\n",
        "name: Debian\n",
        (UTF8_MARK "name: debian\r\n\tmem: 100\r\n"),
        "# name: other\nenv:\n- name: other\nNAME : 'debian'\n\tmem: 100\n",
        "{\n  \"env\": [{\"name\": \"other\"}],\n  \"name\": \"debian\"\n  \"mem\": 100\n}",
        "{\"mem\":100,\"name\":\"debian\"",
    };
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++) {
        struct catalog *catalog = catalog_new();
        unit_write("dir/strict.yaml", texts[i]);
        assert_refused(catalog, "debian", ERROR_INVALID, "dir/strict.yaml");
        catalog_free(catalog);
    }
}

TEST(a_broken_override_never_gives_way_to_the_built_in)
{
    struct catalog *catalog = catalog_new();
    unit_write("dir/a.yaml", "name: debian\nmem: lots\n" BODY);
    unit_write("dir/b.yaml", "# mine\nname: claude-code\n\tmem: 100\n");
    unit_write("dir/codex.yaml", "[");
    unit_write("dir/good.yaml", "name: good\nmem: 100\n" BODY);
    unit_write("dir/.#good.yaml", "an editor's lock");
    ck_assert_int_eq(mkfifo("dir/pipe.yaml", 0600), 0);

    assert_refused(catalog, "debian", ERROR_INVALID, "dir/a.yaml: line 2");
    assert_refused(catalog, "claude", ERROR_INVALID, "dir/b.yaml: line 3");
    assert_refused(catalog, "codex", ERROR_INVALID, "dir/codex.yaml");
    assert_found(catalog, "good", "good", 100);

    AUTO_ERROR struct error error = {0};
    struct catalog_listing listing;
    ASSERT_OK(catalog_list(catalog, "dir", &listing, &error), error);
    ck_assert_uint_eq(listing.problem_count, 4);
    for (size_t i = 0; i < listing.count; i++)
        ck_assert_str_ne(listing.profiles[i]->name, "debian");
    catalog_listing_clear(&listing);
    catalog_free(catalog);
}

TEST(a_name_or_alias_that_two_files_claim_is_refused)
{
    struct catalog *catalog = catalog_new();
    unit_write("dir/a.yaml", "name: twin\nmem: 100\n" BODY);
    unit_write("dir/b.yaml", "name: twin\nmem: 200\n" BODY);
    unit_write("dir/c.yaml", "name: c\naliases: [short, claude, debian]\nmem: 300\n" BODY);
    unit_write("dir/d.yaml", "name: d\naliases: [short]\nmem: 400\n" BODY);

    assert_refused(catalog, "twin", ERROR_INVALID, "dir/b.yaml is also named");
    assert_refused(catalog, "short", ERROR_INVALID, "both dir/c.yaml and dir/d.yaml");
    assert_found(catalog, "claude", "claude-code", 4096);
    assert_found(catalog, "debian", "debian", 2048);
    catalog_free(catalog);
}
