#include "common/clock.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/image/store.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/secret/secret_cache.h"
#include "tests/unit/sandbox/daemon.h"

#include <sys/file.h>

#define COMMAND "{op: ensure, agent: box, attach: true}"

static void store_secrets(void)
{
    daemon_do("{op: secret.create, secret: login, value: old-login}");
    daemon_do("{op: secret.create, secret: token, value: old-token}");
    daemon_do("{op: secret.create, secret: key, value: old-key}");
}

static bool is_starting(void)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};

    inventory_list(services.inventory, "brig-box", &listing);
    return listing.count == 1;
}

TEST(what_changes_while_a_boot_waits_for_its_image_is_never_delivered)
{
    WITH_DAEMON;
    AUTO_ERROR struct error error = {0};

    store_secrets();
    int lock = store_lock(services.images, STORE_LOCK_ALL, LOCK_EX, NULL, &error);
    pthread_t boot = daemon_begin(COMMAND);
    while (!is_starting())
        clock_sleep_ms(1);

    daemon_do("{op: secret.delete, secret: login, confirm: [delete]}");
    daemon_do("{op: secret.delete, secret: key, confirm: [delete]}");
    daemon_do("{op: secret.update, secret: token, value: new-token}");
    fd_close(&lock);

    AUTO_JSON struct json *reply = daemon_finish(boot);
    AUTO_FREE char *given = strlist_join(&fake.values, " ");
    ck_assert_str_eq(given, "new-token");
    ck_assert(!json_get(json_get(reply, "env"), "KEY"));
}

static bool is_restarting(void)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};

    inventory_list(services.inventory, "brig-box", &listing);
    return listing.entries[0].activity != NULL;
}

/* Returns once the store has changed. The request may still be waiting for a sandbox. */
static pthread_t begin_change(const char *request)
{
    uint64_t generation = secret_cache_generation(services.secrets);
    pthread_t thread = daemon_begin(request);

    while (secret_cache_generation(services.secrets) == generation)
        clock_sleep_ms(1);
    return thread;
}

TEST(a_guest_whose_restart_waits_for_its_image_loses_the_old_value_at_once)
{
    WITH_DAEMON;
    AUTO_ERROR struct error error = {0};

    store_secrets();
    daemon_do(COMMAND);
    int lock = store_lock(services.images, STORE_LOCK_ALL, LOCK_EX, NULL, &error);
    pthread_t restart = daemon_begin("{op: ensure, agent: box, options: {mem: 1024}}");
    while (!is_restarting())
        clock_sleep_ms(1);

    pthread_t update = begin_change("{op: secret.update, secret: token, value: new-token}");
    ck_assert_pstr_eq(json_get_string(fake.brokered, "TOKEN"), "new-token");
    pthread_t deletion = begin_change("{op: secret.delete, secret: token, confirm: [delete]}");
    ck_assert(json_count(fake.brokered) == 0 && fake.starts == 1);

    fd_close(&lock);
    json_free(daemon_finish(restart));
    json_free(daemon_finish(update));
    json_free(daemon_finish(deletion));
    ck_assert(json_count(fake.brokered) == 0 && fake.starts == 2);
}

static bool delete_key_on_removal(const char *event, struct error *error)
{
    (void)error;
    if (text_equal(event, "remove"))
        json_free(
            daemon_finish(daemon_begin("{op: secret.delete, secret: key, confirm: [delete]}")));
    return true;
}

TEST(a_variable_that_is_deleted_after_the_delivery_does_not_reach_the_command)
{
    WITH_DAEMON;

    store_secrets();
    daemon_do(COMMAND);
    fake.hook = delete_key_on_removal;

    AUTO_JSON struct json *reply = daemon_finish(daemon_begin(
        "{op: ensure, agent: box, attach: true, options: {runtime: docker}, confirm: [replace]}"));
    ck_assert(json_get(reply, "env") && !json_get(json_get(reply, "env"), "KEY"));
}

/* A change that is made in the store just before the sandbox takes a value that was read earlier.
 */
static struct {
    const char *event, *request;
    pthread_t thread;
} overtaking;

static bool overtake(const char *event, struct error *error)
{
    (void)error;
    if (!text_equal(event, overtaking.event))
        return true;

    overtaking.event = NULL;
    overtaking.thread = begin_change(overtaking.request);
    return true;
}

static struct json *command_overtaken(const char *event, const char *request)
{
    overtaking.event = event;
    overtaking.request = request;
    fake.hook = overtake;

    struct json *reply = daemon_finish(daemon_begin(COMMAND));
    ck_assert(!overtaking.event);
    json_free(daemon_finish(overtaking.thread));
    return reply;
}

TEST(an_update_that_overtakes_a_warm_command_wins)
{
    WITH_DAEMON;

    daemon_do(COMMAND);
    store_secrets();
    json_free(command_overtaken(CONTROL_NET_SECRETS,
                                "{op: secret.update, secret: token, value: new-token}"));
    ck_assert_pstr_eq(json_get_string(fake.brokered, "TOKEN"), "new-token");

    daemon_do("{op: secret.update, secret: login, value: new-login}");
    AUTO_JSON struct json *reply =
        command_overtaken(CONTROL_FILE_PUT, "{op: secret.update, secret: key, value: new-key}");
    ck_assert_pstr_eq(json_get_string(json_get(reply, "env"), "KEY"), "new-key");
    ck_assert_int_eq(fake.starts, 1);
}

TEST(a_deletion_that_overtakes_a_delivery_takes_the_value_back)
{
    WITH_DAEMON;

    daemon_do(COMMAND);
    store_secrets();
    json_free(command_overtaken(CONTROL_FILE_PUT,
                                "{op: secret.delete, secret: login, confirm: [delete]}"));
    ck_assert_uint_eq(json_count(fake.files), 0);
    ck_assert_pstr_eq(json_get_string(fake.brokered, "TOKEN"), "old-token");
}

TEST(a_new_daemon_takes_back_what_the_last_one_gave)
{
    WITH_DAEMON;

    store_secrets();
    daemon_do(COMMAND);
    ck_assert(json_count(fake.files) == 1 && json_count(fake.brokered) == 1);

    daemon_stop();
    daemon_start();
    daemon_do("{op: secret.delete, secret: login, confirm: [delete]}");
    daemon_do("{op: secret.delete, secret: token, confirm: [delete]}");
    ck_assert(json_count(fake.files) == 0 && json_count(fake.brokered) == 0);
}
