#include "common/file.h"
#include "common/text.h"
#include "daemon/sandbox/inventory.h"
#include "tests/unit/sandbox/daemon.h"

#include <unistd.h>

#define ENSURE "{op: ensure, agent: box}"
#define DENY "{op: net.deny, agent: box, hosts: [bad.test]}"

static bool is_denied(void)
{
    return strlist_has(&fake.plan.network.deny, "bad.test");
}

TEST(a_denial_is_enforced_though_the_daemon_dies_before_it_tells_the_sandbox)
{
    WITH_DAEMON;

    daemon_do(ENSURE);
    daemon_die_during(DENY, CONTROL_NET_UPDATE);
    ck_assert(is_denied());
    daemon_do(ENSURE);
    ck_assert_int_eq(fake.starts, 1);
}

static int refusals_left;

static bool refuse_updates(const char *event, struct error *error)
{
    return !text_equal(event, CONTROL_NET_UPDATE) || refusals_left-- <= 0 ||
           error_set(error, ERROR_TIMEOUT, "no answer");
}

TEST(a_change_that_the_sandbox_refuses_is_not_remembered)
{
    WITH_DAEMON;

    daemon_do(ENSURE);
    AUTO_FREE char *before = daemon_record_text("brig-box");
    fake.hook = refuse_updates;
    refusals_left = 1;
    daemon_refuses(DENY, ERROR_TIMEOUT, "no answer");

    AUTO_FREE char *after = daemon_record_text("brig-box");
    ck_assert_str_eq(after, before);
}

TEST(a_sandbox_whose_policy_is_in_doubt_restarts)
{
    WITH_DAEMON;

    daemon_do(ENSURE);
    fake.hook = refuse_updates;
    refusals_left = 2;
    daemon_refuses(DENY, ERROR_TIMEOUT, "restarts at its next command");
    daemon_do(ENSURE);
    ck_assert(fake.starts == 2 && !is_denied());
}

TEST(a_live_change_does_not_hide_one_that_needs_a_restart)
{
    WITH_DAEMON;

    daemon_do(ENSURE);
    unit_write("home/.config/brig/settings/config.yaml", "egress: locked");
    daemon_do(DENY);
    ck_assert(is_denied() && fake.plan.network.egress == EGRESS_OPEN);
    daemon_do(ENSURE);
    ck_assert(is_denied() && fake.plan.network.egress == EGRESS_LOCKED);
}

static void write_in_copy(const char *name)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};

    inventory_list(services.inventory, NULL, &listing);
    AUTO_FREE char *path =
        text_printf("home/.brig/sandboxes/%s/review/copy/%s", listing.entries[0].name, name);
    unit_write(path, "work");
}

/* The guest writes until the moment at which it is frozen, and again as soon as it is thawed. */
static bool work_around_freeze(const char *event, struct error *error)
{
    (void)error;
    ck_assert_int_eq(access("home/app/before", F_OK) == 0, text_equal(event, "thaw"));
    write_in_copy(text_equal(event, "freeze") ? "before" : "after");
    return true;
}

TEST(an_apply_reads_and_writes_only_while_the_guest_is_frozen)
{
    WITH_DAEMON;

    daemon_do("{op: ensure, agent: box, options: {here: true, review: true}}");
    fake.hook = work_around_freeze;
    daemon_do("{op: review.apply, agent: box}");
    ck_assert(access("home/app/before", F_OK) == 0 && access("home/app/after", F_OK) != 0);
    ck_assert(!fake.frozen);
}

static bool refuse_freeze(const char *event, struct error *error)
{
    return error_set(error, ERROR_TIMEOUT, "no %s", event);
}

TEST(an_apply_that_fails_writes_nothing_and_leaves_no_freeze)
{
    WITH_DAEMON;

    daemon_do("{op: ensure, agent: box, options: {here: true, review: true}}");
    write_in_copy("new");
    daemon_refuses("{op: review.apply, agent: box, paths: [absent]}", ERROR_NOT_FOUND, "absent");
    ck_assert(!fake.frozen);

    fake.hook = refuse_freeze;
    daemon_refuses("{op: review.apply, agent: box}", ERROR_TIMEOUT, "cannot freeze");
    ck_assert_int_ne(access("home/app/new", F_OK), 0);
}
