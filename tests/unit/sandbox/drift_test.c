#include "common/file.h"
#include "tests/unit/sandbox/daemon.h"

#include <stdio.h>
#include <unistd.h>

#define ENSURE "{op: ensure, agent: box}"

TEST(the_question_names_each_part_that_differs)
{
    WITH_DAEMON;

    daemon_do(ENSURE);
    fake.attached = 1;
    daemon_refuses("{op: ensure, agent: box, options: {mem: 700, mount: ., deny_host: a.test}}",
                   ERROR_CONFIRM, "new memory and files and network,");
}

TEST(a_directory_that_was_replaced_takes_a_restart)
{
    WITH_DAEMON;
    AUTO_ERROR struct error error = {0};

    daemon_do(ENSURE);
    ck_assert_int_eq(rename("home/brig/box", "home/brig/old"), 0);
    ASSERT_OK(file_make_dirs("home/brig/box", 0700, &error), error);
    daemon_do(ENSURE);
    ck_assert_int_eq(fake.starts, 2);
}

TEST(a_directory_that_has_become_a_link_is_asked_about)
{
    WITH_DAEMON;

    daemon_do(ENSURE);
    ck_assert(rename("home/brig/box", "home/brig/old") == 0 &&
              symlink("../app", "home/brig/box") == 0);
    daemon_refuses(ENSURE, ERROR_CONFIRM, "symbolic link");
    ck_assert_int_eq(fake.starts, 1);
}

TEST(a_damaged_record_does_not_loosen_a_sandbox)
{
    WITH_DAEMON;

    daemon_do("{op: ensure, agent: box, options: {network: offline}}");
    daemon_stop();
    unit_write("home/.brig/sandboxes/brig-box/sandbox.json", "");
    daemon_start();
    daemon_refuses(ENSURE, ERROR_CONFIRM, "damaged");
    daemon_do("{op: ensure, agent: box, options: {network: offline}}");
    ck_assert(fake.starts == 2 && fake.plan.network.mode == NET_OFFLINE);
}
