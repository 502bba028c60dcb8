#include "daemon/sandbox/naming.h"

#include "common/text.h"
#include "tests/unit/unit.h"

#include <string.h>

static void assert_slug(const char *name, const char *start, bool is_hashed)
{
    AUTO_FREE char *slug = naming_slug(name);
    const char *rest = text_after(slug, start);
    ck_assert_msg(rest && strlen(rest) == (is_hashed ? 8 : 0), "%s became %s", name, slug);
}

TEST(a_slug_is_hashed_when_more_than_case_is_lost)
{
    assert_slug("Fix_1.2-b", "fix_1.2-b", false);
    assert_slug("a--b", "a--b", false);
    assert_slug("refactor-auth", "refactor-a-", true);
    assert_slug("a  /b", "a-b-", true);
    assert_slug("../x.", "x-", true);
    assert_slug("\xe6\x97\xa5\xe6\x9c\xac", "", true);
}

TEST(only_names_that_differ_by_case_share_a_slug)
{
    AUTO_FREE char *auth = naming_slug("refactor-auth");
    AUTO_FREE char *api = naming_slug("refactor-api");
    AUTO_FREE char *upper = naming_slug("Refactor-API");
    ck_assert_str_ne(auth, api);
    ck_assert_str_eq(api, upper);
}
