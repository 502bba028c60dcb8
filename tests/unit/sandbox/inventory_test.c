#include "daemon/sandbox/inventory.h"

#include "common/clock.h"
#include "common/file.h"
#include "tests/unit/unit.h"

#include <pthread.h>
#include <stdatomic.h>

static struct inventory *open_inventory(void)
{
    AUTO_ERROR struct error error = {0};
    struct inventory *inventory = inventory_new(unit_dir(), &error);

    ASSERT_OK(inventory, error);
    return inventory;
}

static enum record_health health_of(struct inventory *inventory, const char *name)
{
    AUTO_RECORD const struct record *record = inventory_find(inventory, name);

    ck_assert(record);
    return record->health;
}

TEST(a_new_daemon_finds_what_was_stored_and_tells_damage_from_a_later_version)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *choices = json_new(JSON_OBJECT);
    AUTO_RECORD const struct record *record = record_new(
        &(struct record){.agent = "a", .workspace = "/w", .runtime = "r", .choices = choices});
    struct inventory *inventory = open_inventory();
    struct inventory_slot *turn = inventory_enter(inventory, "brig-a", NULL);

    ASSERT_OK(inventory_store(turn, record, &error), error);
    inventory_leave(turn);
    inventory_leave(inventory_enter(inventory, "brig-only-asked-for", NULL));
    inventory_free(inventory);
    unit_write("sandboxes/brig-cut/sandbox.json", "{\"version\":1,");
    unit_write("sandboxes/brig-later/sandbox.json", "{\"version\":99}");
    ASSERT_OK(file_make_dirs("sandboxes/brig-empty", 0700, &error), error);

    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory = open_inventory();
    inventory_list(inventory, NULL, &listing);
    ck_assert_uint_eq(listing.count, 3);
    ck_assert_int_eq(health_of(inventory, "brig-a"), RECORD_SOUND);
    ck_assert_int_eq(health_of(inventory, "brig-cut"), RECORD_DAMAGED);
    ck_assert_int_eq(health_of(inventory, "brig-later"), RECORD_TOO_NEW);
    inventory_free(inventory);
}

struct queue {
    struct inventory *inventory;
    atomic_int joined;
    struct buffer order;
};

struct waiter {
    struct queue *queue;
    char mark;
    pthread_t thread;
};

/* A waiter is told what it waits for once it has its place. */
static void note_joined(void *context, enum progress_kind kind, const char *text)
{
    (void)kind;
    ck_assert_str_eq(text, "waiting for brig-a, which is starting");
    ((struct queue *)context)->joined++;
}

static void *take_turn(void *context)
{
    const struct waiter *waiter = context;
    struct inventory_slot *turn = inventory_enter(waiter->queue->inventory, "brig-a",
                                                  &(struct progress){note_joined, waiter->queue});

    buffer_add_char(&waiter->queue->order, waiter->mark);
    inventory_leave(turn);
    return NULL;
}

TEST(requests_take_turns_in_the_order_of_their_arrival)
{
    struct queue queue = {open_inventory()};
    struct waiter waiters[5];
    struct inventory_slot *first = inventory_enter(queue.inventory, "brig-a", NULL);

    inventory_set_activity(first, "starting");
    for (int i = 0; i < (int)ARRAY_COUNT(waiters); i++) {
        waiters[i] = (struct waiter){&queue, (char)('a' + i)};
        ck_assert_int_eq(pthread_create(&waiters[i].thread, NULL, take_turn, &waiters[i]), 0);
        while (queue.joined == i)
            clock_sleep_ms(1);
    }
    inventory_leave(inventory_enter(queue.inventory, "brig-other", NULL));
    ck_assert_uint_eq(queue.order.length, 0);

    inventory_leave(first);
    for (size_t i = 0; i < ARRAY_COUNT(waiters); i++)
        pthread_join(waiters[i].thread, NULL);
    ck_assert_str_eq(buffer_text(&queue.order), "abcde");
    buffer_clear(&queue.order);
    inventory_free(queue.inventory);
}
