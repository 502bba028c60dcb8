#include "common/path.h"

#include "common/text.h"
#include "tests/unit/unit.h"

#include <unistd.h>

TEST(folding_goes_by_the_text)
{
    static const char *const cases[][3] = {
        {"/a/b", "c", "/a/b/c"},
        {"/a/b", "", "/a/b"},
        {"/a/b", "./c//d/", "/a/b/c/d"},
        {"/a/b", "../c", "/a/c"},
        {"/a/b", "/c/../d", "/d"},
        {"/a/b", "../../..", "/"},
        {"/", "a", "/a"},
        {"/a", ".../..b", "/a/.../..b"},
        {"/a", "/", "/"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_FREE char *folded = path_fold(cases[i][0], cases[i][1]);
        ck_assert_str_eq(folded, cases[i][2]);
    }
    ck_assert(path_goes_up("..") && path_goes_up("a/../b") && !path_goes_up("a../..b/..."));
}

static bool note_link(void *names, const char *place, bool is_link)
{
    if (is_link)
        strlist_add(names, path_base(place));
    return !text_ends_with(place, "/stop");
}

TEST(a_trace_sees_each_link_on_the_way)
{
    AUTO_STRLIST struct strlist links = {0};
    AUTO_FREE char *absolute = path_join(unit_dir(), "a/second");
    unit_write("a/b/c/file", "");
    ck_assert(symlink(absolute, "first") == 0 && symlink("b/c", "a/second") == 0);

    AUTO_FREE char *end = path_trace(unit_dir(), "first/../absent", note_link, &links);
    ck_assert_pstr_eq(path_within(end, unit_dir()), "a/b/absent");
    ck_assert(strlist_has(&links, "first") && strlist_has(&links, "second"));
}

TEST(a_trace_ends_in_a_loop_and_when_told_to)
{
    AUTO_STRLIST struct strlist links = {0};
    ck_assert(symlink("loop", "loop") == 0);
    ck_assert_ptr_null(path_trace(unit_dir(), "loop", note_link, &links));
    ck_assert_ptr_null(path_trace(unit_dir(), "stop/..", note_link, &links));
}
