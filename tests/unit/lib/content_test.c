#include "daemon/lib/content.h"

#include "common/path.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

TEST(a_link_is_copied_as_a_link_and_a_fifo_not_at_all)
{
    AUTO_ERROR struct error error = {0};
    struct content content;
    ck_assert(symlink("elsewhere", "link") == 0 && mkfifo("fifo", 0600) == 0);

    struct content_copy copy = {AT_FDCWD, "link", AT_FDCWD, "copy"};
    ASSERT_OK(content_copy(&copy, &content, &error), error);
    AUTO_FREE char *target = path_read_link(AT_FDCWD, "copy");
    ck_assert_pstr_eq(target, "elsewhere");

    copy = (struct content_copy){AT_FDCWD, "fifo", AT_FDCWD, "none"};
    ASSERT_OK(content_copy(&copy, &content, &error), error);
    ck_assert(content.mode == CONTENT_ABSENT && access("none", F_OK) < 0);
}

TEST(copies_share_a_limit_and_may_be_their_owners)
{
    AUTO_ERROR struct error error = {0};
    struct content content;
    struct stat status;
    uint64_t bytes_left = 7;
    umask(0);
    unit_write("file", "four");
    ck_assert(chmod("file", 04577) == 0);

    struct content_copy copy = {
        AT_FDCWD, "file", AT_FDCWD, "first", .is_owners = true, .bytes_left = &bytes_left};
    ASSERT_OK(content_copy(&copy, &content, &error), error);
    ck_assert(stat("first", &status) == 0 && status.st_mode == (S_IFREG | 0755));
    copy.to_name = "second";
    ASSERT_FAILS(content_copy(&copy, &content, &error), error, ERROR_LIMIT, "too large");
}
