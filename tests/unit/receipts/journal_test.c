#include "daemon/lib/journal.h"

#include "common/file.h"
#include "common/text.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PATH "journal/box.jsonl"

struct seen {
    int64_t first, last, count;
};

static bool count_event(void *context, const struct json *event)
{
    struct seen *seen = context;
    seen->last = json_get_int(event, "seq", 0);
    if (seen->count++ == 0)
        seen->first = seen->last;
    return true;
}

static struct seen read_from(struct journal_cursor *cursor)
{
    AUTO_ERROR struct error error = {0};
    struct seen seen = {0};
    ASSERT_OK(journal_read(PATH, cursor, count_event, &seen, &error), error);
    return seen;
}

/* Opens the journal as a new shim would, and appends events of about `size` bytes. */
static void append(int count, int size)
{
    AUTO_ERROR struct error error = {0};
    struct journal *journal = journal_open(PATH, &error);
    ASSERT_OK(journal, error);
    AUTO_FREE char *host = text_printf("%0*d", size, 0);
    for (int i = 0; i < count; i++) {
        struct json *event = json_new(JSON_OBJECT);
        json_set_string(event, "event", "egress");
        json_set_string(event, "host", host);
        journal_append(journal, event);
    }
    journal_close(journal);
}

TEST(a_missing_journal_is_empty)
{
    ck_assert_int_eq(read_from(&(struct journal_cursor){0}).count, 0);
}

TEST(each_event_is_read_once_across_rotation)
{
    struct journal_cursor cursor = {0};
    for (int64_t round = 0; round < 12; round++) {
        append(100, 10000);
        struct seen seen = read_from(&cursor);
        ck_assert_int_eq(seen.first, round * 100 + 1);
        ck_assert_int_eq(seen.count, 100);
    }
    ck_assert_int_eq(read_from(&cursor).count, 0);
}

TEST(the_oldest_events_give_way)
{
    append(2000, 10000);
    ck_assert_uint_le(file_stamp_of(PATH).size, JOURNAL_FILE_MAX);
    ck_assert_uint_le(file_stamp_of(PATH ".1").size, JOURNAL_FILE_MAX);

    struct seen seen = read_from(&(struct journal_cursor){0});
    ck_assert_int_gt(seen.first, 1);
    ck_assert_int_eq(seen.last, 2000);
    ck_assert_int_eq(seen.count, seen.last - seen.first + 1);
}

TEST(an_unfinished_line_is_neither_read_nor_continued)
{
    append(2, 10);
    ck_assert_int_eq(truncate(PATH, (off_t)file_stamp_of(PATH).size - 5), 0);
    struct journal_cursor cursor = {0};
    ck_assert_int_eq(read_from(&cursor).count, 1);

    append(1, 10);
    ck_assert_int_eq(read_from(&cursor).count, 1);
}

TEST(an_event_that_is_too_long_leaves_a_gap)
{
    append(1, 10);
    struct journal_cursor cursor = {0};
    read_from(&cursor);

    AUTO_ERROR struct error error = {0};
    struct journal *journal = journal_open(PATH, &error);
    for (int size = JOURNAL_EVENT_MAX; size > 0; size -= JOURNAL_EVENT_MAX - 1) {
        AUTO_FREE char *kind = text_printf("%0*d", size, 0);
        struct json *event = json_new(JSON_OBJECT);
        json_set_string(event, "event", kind);
        journal_append(journal, event);
    }
    journal_close(journal);
    ck_assert_int_eq(read_from(&cursor).first, 3);
}

TEST(damaged_and_overlong_lines_are_passed_over)
{
    AUTO_FREE char *text = text_printf("{\"seq\":1,\n%0*d\n{\"seq\":2,\"event\":\"exit\"}\n",
                                       (int)(3 * JOURNAL_EVENT_MAX), 0);
    unit_write(PATH, text);
    struct seen seen = read_from(&(struct journal_cursor){0});
    ck_assert_int_eq(seen.count, 1);
    ck_assert_int_eq(seen.last, 2);
}

TEST(numbers_go_on_from_the_mark_when_the_file_is_lost)
{
    append(5, 10);
    journal_save_mark(PATH, 5);
    ck_assert_int_eq(remove(PATH), 0);
    append(1, 10);
    ck_assert_int_eq(read_from(&(struct journal_cursor){journal_load_mark(PATH)}).first, 6);
}
