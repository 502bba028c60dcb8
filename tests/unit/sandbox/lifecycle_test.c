#include "common/text.h"
#include "daemon/image/store.h"
#include "daemon/sandbox/inventory.h"
#include "tests/unit/sandbox/daemon.h"

#include <unistd.h>

#define ENSURE "{op: ensure, agent: box}"

static bool refuse_large(const char *event, struct error *error)
{
    return !text_equal(event, "start") || fake.plan.memory_mb < 1024 ||
           error_set(error, ERROR_LIMIT, "too large");
}

static bool refuse_files(const char *event, struct error *error)
{
    return !text_equal(event, CONTROL_FILE_PUT) || error_set(error, ERROR_REFUSED, "not a tmpfs");
}

static bool refuse_start(const char *event, struct error *error)
{
    return !text_equal(event, "start") || error_set(error, ERROR_FAILED, "no start");
}

/* The fake pulls by itself and so needs no pin, and a boot that goes through removes this one. */
static void pin_image(void)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *dir = inventory_dir(services.inventory, "brig-box");
    AUTO_JSON struct json *pin = json_new(JSON_OBJECT);

    json_set_string(pin, "source", "first");
    ASSERT_OK(store_write(services.images, STORE_USERS, dir, pin, &error), error);
}

static bool is_pinned(void)
{
    AUTO_FREE char *dir = inventory_dir(services.inventory, "brig-box");
    AUTO_JSON struct json *pin = store_peek(services.images, STORE_USERS, dir);

    return text_equal(json_get_string(pin, "source"), "first");
}

static void assert_record(const char *expected)
{
    AUTO_FREE char *text = daemon_record_text("brig-box");

    ck_assert_pstr_eq(text, expected);
}

TEST(a_sandbox_that_runs_as_planned_is_not_started_again)
{
    WITH_DAEMON;

    daemon_do("{op: ensure, agent: box, options: {mem: 600}}");
    daemon_do(ENSURE);
    daemon_do("{op: ensure, agent: box, options: {ready_timeout: 5, pull: never}}");
    daemon_stop();
    daemon_start();
    daemon_do(ENSURE);
    ck_assert_int_eq(fake.starts, 1);
    ck_assert_int_eq(fake.plan.memory_mb, 600);
}

TEST(a_request_that_fails_a_check_changes_nothing)
{
    static const struct {
        const char *request;
        enum error_code code;
        const char *words;
    } cases[] = {
        {"{op: ensure, agent: box, options: {mount: /typo, image: registry.test/other}}",
         ERROR_NOT_FOUND, "/typo"},
        {"{op: ensure, agent: box, options: {mem: 700, git_config: on, git_hosts: 'a/b'}}",
         ERROR_INVALID, "not a host"},
        {"{op: ensure, agent: box, options: {mem: 700, mcp: absent}}", ERROR_NOT_FOUND, "mcp.yaml"},
        {"{op: ensure, agent: box, options: {image: 'Not an image'}}", ERROR_INVALID,
         "Not an image"},
        {"{op: ensure, agent: box, options: {image: 'oci:absent'}}", ERROR_NOT_FOUND, "absent"},
        {"{op: ensure, agent: box, options: {isolation: vm}}", ERROR_UNSUPPORTED, "VM"},
        {"{op: ensure, agent: box, options: {mem: 700, danger: never}}", ERROR_USAGE, "never"},
    };
    WITH_DAEMON;

    daemon_do(ENSURE);
    pin_image();
    AUTO_FREE char *before = daemon_record_text("brig-box");

    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        daemon_refuses(cases[i].request, cases[i].code, cases[i].words);
        ck_assert(fake.running && fake.starts == 1 && is_pinned());
        assert_record(before);
    }
}

TEST(a_first_request_that_fails_a_check_makes_no_workspace)
{
    WITH_DAEMON;

    daemon_refuses("{op: ensure, agent: box, options: {mount: /typo}}", ERROR_NOT_FOUND, "/typo");
    ck_assert_int_ne(access("home/brig", F_OK), 0);
    assert_record(NULL);
}

TEST(after_a_failed_restart_the_sandbox_runs_as_it_did)
{
    WITH_DAEMON;

    daemon_do("{op: ensure, agent: box, options: {egress: locked}}");
    pin_image();
    AUTO_FREE char *before = daemon_record_text("brig-box");

    fake.hook = refuse_large;
    daemon_refuses("{op: ensure, agent: box, options: {mem: 2048, egress: open}}", ERROR_LIMIT,
                   "too large");
    ck_assert(fake.running && is_pinned());
    ck_assert(fake.plan.memory_mb == 512 && fake.plan.network.egress == EGRESS_LOCKED);
    assert_record(before);

    daemon_do(ENSURE);
    ck_assert_int_eq(fake.starts, 2);
}

TEST(a_stopped_sandbox_stays_stopped_after_a_failed_boot)
{
    WITH_DAEMON;

    daemon_do(ENSURE);
    daemon_do("{op: stop, agent: box}");
    fake.hook = refuse_large;
    daemon_refuses("{op: ensure, agent: box, options: {mem: 2048}}", ERROR_LIMIT, "too large");
    ck_assert(fake.exists && !fake.running);
}

TEST(a_first_boot_that_fails_at_its_last_step_leaves_no_sandbox)
{
    WITH_DAEMON;

    daemon_do("{op: secret.create, secret: login, value: one}");
    fake.hook = refuse_files;
    daemon_refuses(ENSURE, ERROR_REFUSED, "not a tmpfs");
    ck_assert(fake.starts == 1 && !fake.running && !fake.exists);
    assert_record(NULL);
}

TEST(a_runtime_is_given_up_only_once_the_next_one_works)
{
    static const char move[] =
        "{op: ensure, agent: box, options: {runtime: docker}, confirm: [replace]}";
    WITH_DAEMON;

    daemon_do(ENSURE);
    daemon_refuses("{op: ensure, agent: box, options: {runtime: docker}}", ERROR_CONFIRM, "loses");

    other_fake.hook = refuse_start;
    daemon_refuses(move, ERROR_FAILED, "no start");
    ck_assert(fake.running && !other_fake.exists);

    other_fake.hook = NULL;
    daemon_do(move);
    ck_assert(other_fake.running && !fake.exists);
}

TEST(attached_commands_end_only_with_consent)
{
    WITH_DAEMON;

    daemon_do(ENSURE);
    fake.attached = 1;
    daemon_refuses("{op: ensure, agent: box, options: {mem: 700}}", ERROR_CONFIRM, "new memory");
    ck_assert_int_eq(fake.attached, 1);
    daemon_do("{op: ensure, agent: box, options: {mem: 700}, confirm: [restart]}");
    ck_assert_int_eq(fake.plan.memory_mb, 700);
}

TEST(a_damaged_record_is_no_reason_to_remove_what_a_runtime_holds)
{
    static const char elsewhere[] =
        "{op: ensure, agent: box, options: {runtime: docker, network: offline}}";
    WITH_DAEMON;

    daemon_do(ENSURE);
    daemon_do("{op: stop, agent: box}");
    for (int fails = 0; fails < 2; fails++) {
        daemon_stop();
        unit_write("home/.brig/sandboxes/brig-box/sandbox.json", "");
        daemon_start();
        other_fake.running = false;
        other_fake.hook = fails ? refuse_start : NULL;
        if (fails)
            daemon_refuses(elsewhere, ERROR_FAILED, "no start");
        else
            daemon_do(elsewhere);
        ck_assert(fake.exists && other_fake.exists);
    }
}
