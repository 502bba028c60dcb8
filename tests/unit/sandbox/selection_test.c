#include "common/text.h"
#include "tests/unit/sandbox/daemon.h"

#include <string.h>
#include <unistd.h>

/* The fake has room for one, so each is stopped again. */
static char *create(const char *request)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *reply = daemon_ask(request, &error);

    ASSERT_OK(reply, error);
    char *name = text_copy(json_get_string(json_get(reply, "sessions")->items[0], "vm"));
    AUTO_FREE char *stop = text_printf("{op: stop, vm: %s}", name);
    daemon_do(stop);
    return name;
}

static void assert_means(const char *request, const char *member, const char *name)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *reply = daemon_ask(request, &error);

    ASSERT_OK(reply, error);
    ck_assert_pstr_eq(json_get_string(reply, member), name);
}

TEST(a_request_means_what_it_names_unless_that_cannot_serve_it)
{
    WITH_DAEMON;
    AUTO_FREE char *of_project =
        create("{op: ensure, agent: box, options: {here: true, review: true}}");

    assert_means("{op: ports.ls, agent: box}", "vm", of_project);
    daemon_refuses("{op: ports.ls, agent: box, options: {here: false}}", ERROR_NOT_FOUND,
                   "brig-box");
    daemon_refuses("{op: ports.ls, agent: box, name: other}", ERROR_NOT_FOUND, "brig-box-other");
    daemon_refuses("{op: rm, agent: box, force: true}", ERROR_CONFIRM, of_project);

    AUTO_FREE char *plain = create("{op: ensure, agent: box}");
    ck_assert_str_eq(plain, "brig-box");
    assert_means("{op: ports.ls, agent: box}", "vm", plain);
    assert_means("{op: review.diff, agent: box}", "sandbox", of_project);
}

TEST(a_chosen_name_follows_the_same_rule)
{
    WITH_DAEMON;
    AUTO_FREE char *name =
        create("{op: ensure, agent: box, options: {name: brig-mine, here: true, review: true}}");

    assert_means("{op: review.diff, agent: box, options: {name: brig-mine}}", "sandbox", name);
    daemon_refuses("{op: review.diff, agent: box}", ERROR_NOT_FOUND, "no sandbox brig-box");
}

TEST(the_name_that_ls_shows_serves_every_op)
{
    WITH_DAEMON;
    AUTO_FREE char *name =
        create("{op: ensure, agent: box, name: My Task, options: {here: true, review: true}}");
    AUTO_FREE char *before = daemon_record_text(name);

    AUTO_FREE char *ensure = text_printf("{op: ensure, agent: %s}", name);
    AUTO_FREE char *again = create(ensure);
    AUTO_FREE char *after = daemon_record_text(name);
    ck_assert_str_eq(again, name);
    ck_assert_str_eq(after, before);

    AUTO_FREE char *diff = text_printf("{op: review.diff, agent: %s}", name);
    assert_means(diff, "sandbox", name);
    AUTO_FREE char *mixed = text_printf("{op: ensure, agent: %s, name: other}", name);
    daemon_refuses(mixed, ERROR_USAGE, "whole name");
}

TEST(a_sandbox_can_be_removed_after_its_profile)
{
    WITH_DAEMON;

    daemon_do("{op: ensure, agent: box, name: a}");
    ck_assert_int_eq(unlink("home/.config/brig/box.yaml"), 0);
    daemon_refuses("{op: rm, agent: box-a}", ERROR_NOT_FOUND, "box-a");
    daemon_do("{op: rm, agent: box, name: a}");
    ck_assert(!fake.exists);
}
