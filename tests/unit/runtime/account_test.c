#include "daemon/lib/account.h"

#include "daemon/lib/id_ranges.h"
#include "tests/unit/unit.h"

#define ROOT "root:x:0:0:root:/root:/bin/bash\n"
#define PASSWD ROOT "node:x:1000:1000::/home/node:/bin/sh\r\n\napp:x:1001:0::/app:/bin/sh"

TEST(the_user_is_the_images_or_named_after_the_home)
{
    static const struct {
        const char *image_user, *home, *name;
        unsigned id;
    } samples[] = {
        {NULL, "/home/claude", "claude", 1000},  {"root", "/home/claude", "claude", 1000},
        {"0:0", "/home/claude", "claude", 1000}, {"missing", "/home/claude", "claude", 1000},
        {"70000", "/home/x", "x", 1000},         {"node", "/home/claude", "node", 1000},
        {"app:staff", "/home/x", "app", 1001},   {"4000", "/home/x", "x", 4000},
        {NULL, "/home/app", "agent", 1000},      {NULL, "/home/root", "agent", 1000},
        {NULL, "/home/A b:c", "agent", 1000},
    };

    for (size_t i = 0; i < ARRAY_COUNT(samples); i++) {
        CLEANUP(account_clear) struct account account;

        account_choose(&account, false, samples[i].image_user, samples[i].home, PASSWD);
        ck_assert_str_eq(account.name, samples[i].name);
        ck_assert_uint_eq(account.id, samples[i].id);
    }
}

TEST(the_entry_replaces_the_one_with_its_id)
{
    CLEANUP(account_clear) struct account account;
    AUTO_BUFFER struct buffer passwd = {0};
    AUTO_BUFFER struct buffer group = {0};

    account_choose(&account, false, NULL, "/home/claude", PASSWD);
    account_edit_passwd(&account, "/home/claude", "/bin/bash", PASSWD, &passwd);
    account_edit_group(&account, "claude:x:7:\nnode:x:1000:\n", &group);
    ck_assert_str_eq(passwd.data, ROOT "app:x:1001:0::/app:/bin/sh\n"
                                       "claude:*:1000:1000::/home/claude:/bin/bash\n");
    ck_assert_str_eq(group.data, "root:*:0:\nclaude:x:7:\nbrig-claude:*:1000:\n");
}

TEST(a_home_cannot_add_an_entry)
{
    CLEANUP(account_clear) struct account account;
    AUTO_BUFFER struct buffer passwd = {0};

    account_choose(&account, true, NULL, "/root", "");
    account_edit_passwd(&account, "/x\nother::0:0::/", "/bin/sh", "", &passwd);
    ck_assert_str_eq(passwd.data, "root:*:0:0::/:/bin/sh\n");
}

TEST(a_range_is_found_by_name_or_number)
{
    const char *text = "# comment\nann:100000:10\r\n\nann:200000:65536\r\n1234:300000:65536\n"
                       "anna:400000:65536\nbob:4294967290:65536";
    unsigned start;

    ck_assert(ranges_parse(text, "ann", 1, 65536, &start));
    ck_assert_uint_eq(start, 200000);
    ck_assert(ranges_parse(text, NULL, 1234, 65536, &start));
    ck_assert_uint_eq(start, 300000);
    ck_assert(!ranges_parse(text, "bob", 1, 65536, &start));
    ck_assert_uint_eq(start, 465536);
}
