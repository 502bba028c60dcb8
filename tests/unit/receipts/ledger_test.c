#include "daemon/receipts/ledger.h"

#include "common/file.h"
#include "daemon/receipts/ledger_segments.h"
#include "daemon/receipts/receipt_key.h"
#include "daemon/receipts/verify.h"
#include "tests/unit/unit.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define SMALL ((struct ledger_limits){4 * KIB, 3})
#define KEY_FILE "receipts.key"

static bool append(struct ledger *ledger, int count)
{
    AUTO_ERROR struct error error = {0};
    bool ok = true;
    for (int i = 0; i < count; i++)
        ok &= ledger_append(ledger, &(struct receipt){i, "exec", "brig-debian"}, &error);
    return ok;
}

static struct verification verify(struct ledger *ledger)
{
    AUTO_ERROR struct error error = {0};
    struct receipt_key *key = receipt_key_load(KEY_FILE, &error);
    struct verification result;
    ASSERT_OK(verify_ledger(ledger, key, NULL, &result, &error), error);
    receipt_key_free(key);
    verification_clear(&result);
    return result;
}

static struct ledger *new_signed_ledger(void)
{
    AUTO_ERROR struct error error = {0};
    struct ledger *ledger = ledger_new(".", SMALL);
    AUTO_FREE char *id = ledger_change_key(ledger, KEY_FILE, &error);
    ASSERT_OK(id, error);
    return ledger;
}

static size_t count_files(const char *suffix)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(segment_numbers_clear) struct segment_numbers numbers = {0};
    ASSERT_OK(segments_list("receipts", suffix, &numbers, &error), error);
    return numbers.count;
}

TEST(rotation_bounds_the_ledger_and_keeps_it_verifiable)
{
    struct ledger *ledger = new_signed_ledger();
    for (int i = 0; i < 100; i++) {
        ck_assert(append(ledger, 1));
        if (i % 7 == 0) {
            ledger_free(ledger);
            ledger = ledger_new(".", SMALL);
        }
        ck_assert_int_eq(verify(ledger).verdict, VERDICT_SIGNED_OK);
        ck_assert_uint_le(count_files(LEDGER_SEGMENT_SUFFIX), SMALL.segments);
    }
    ck_assert_int_gt(verify(ledger).first, 1);
    ledger_free(ledger);
}

TEST(deleting_the_oldest_segment_does_not_pass_for_rotation)
{
    struct ledger *ledger = new_signed_ledger();
    ck_assert(append(ledger, 100));
    AUTO_FREE char *oldest = segments_path("receipts", verify(ledger).first, LEDGER_SEGMENT_SUFFIX);
    ck_assert_int_eq(remove(oldest), 0);
    ck_assert_int_eq(verify(ledger).verdict, VERDICT_DIGEST_MISMATCH);
    ledger_free(ledger);
}

TEST(logs_count_towards_the_bound_and_leave_with_their_receipts)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer log = {0};
    buffer_printf(&log, "%0*d", (int)SMALL.segment_bytes, 0);

    struct ledger *ledger = ledger_new(".", SMALL);
    for (int i = 0; i < 10; i++) {
        AUTO_JSON struct json *details = json_new(JSON_OBJECT);
        struct receipt receipt = {i, RECEIPT_STEP, "brig-debian", details};
        ASSERT_OK(ledger_append_with_log(ledger, &receipt, details, &log, &error), error);
    }
    ck_assert_uint_eq(count_files(LEDGER_LOG_SUFFIX), SMALL.segments);
    ck_assert_int_eq(verify(ledger).logs, SMALL.segments);
    ck_assert_int_eq(verify(ledger).verdict, VERDICT_OK);
    ledger_free(ledger);
}

TEST(a_write_that_is_cut_short_at_any_byte_becomes_a_gap)
{
    struct rlimit unlimited;
    getrlimit(RLIMIT_FSIZE, &unlimited);
    signal(SIGXFSZ, SIG_IGN);
    struct ledger *ledger = ledger_new(".", LEDGER_LIMITS);
    AUTO_FREE char *path = segments_path("receipts", 1, LEDGER_SEGMENT_SUFFIX);
    ck_assert(append(ledger, 1));

    rlim_t size = file_stamp_of(path).size;
    int written = 0;
    for (rlim_t room = 0; room < size; room++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){size + room, unlimited.rlim_max});
        written += append(ledger, 1);
    }
    setrlimit(RLIMIT_FSIZE, &unlimited);
    ck_assert_int_eq(written, 0);
    ck_assert_int_eq(verify(ledger).verdict, VERDICT_OK);

    ck_assert(append(ledger, 1));
    ck_assert_int_eq(verify(ledger).verdict, VERDICT_OK);
    ck_assert_int_ge(verify(ledger).gaps, 1);
    ledger_free(ledger);
}

static void *append_many(void *ledger)
{
    return append(ledger, 150) ? ledger : NULL;
}

TEST(verification_is_right_while_others_append_and_rotate)
{
    struct ledger *ledger = new_signed_ledger();
    pthread_t threads[3];
    for (size_t i = 0; i < ARRAY_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, append_many, ledger);
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(verify(ledger).verdict, VERDICT_SIGNED_OK);
    for (size_t i = 0; i < ARRAY_COUNT(threads); i++) {
        void *succeeded;
        pthread_join(threads[i], &succeeded);
        ck_assert_ptr_nonnull(succeeded);
    }
    ck_assert_int_eq(verify(ledger).verdict, VERDICT_SIGNED_OK);
    ledger_free(ledger);
}

TEST(no_byte_of_a_signed_ledger_can_change_unnoticed)
{
    struct ledger *ledger = new_signed_ledger();
    ck_assert(append(ledger, 2));
    AUTO_FREE char *path = segments_path("receipts", 1, LEDGER_SEGMENT_SUFFIX);
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer text = {0};
    ASSERT_OK(file_read(path, MIB, &text, &error), error);

    FILE *file = fopen(path, "r+e");
    ck_assert_ptr_nonnull(file);
    for (size_t i = 0; i < text.length; i++) {
        text.data[i] ^= 1;
        rewind(file);
        fwrite(text.data, 1, text.length, file);
        fflush(file);
        ck_assert_msg(verify(ledger).verdict >= VERDICT_SIGNATURE_MISMATCH, "byte %zu", i);
        text.data[i] ^= 1;
    }
    fclose(file);
    ledger_free(ledger);
}

TEST(long_lists_are_cut_to_fit_and_counted)
{
    AUTO_JSON struct json *details = json_new(JSON_OBJECT);
    json_set_string(details, "branch", "brig/debian");
    struct json *files = json_set(details, "files", json_new(JSON_ARRAY));
    for (int i = 0; i < 100000; i++)
        json_push(files, json_new_string("src/file.c"));

    receipt_fit(details);
    ck_assert_str_eq(json_get_string(details, "branch"), "brig/debian");
    ck_assert_int_eq((int64_t)files->count + json_get_int(details, "omitted", 0), 100000);

    AUTO_ERROR struct error error = {0};
    struct ledger *ledger = ledger_new(".", LEDGER_LIMITS);
    ASSERT_OK(ledger_append(ledger, &(struct receipt){0, "apply", "box", details}, &error), error);
    ledger_free(ledger);
}
