#include "common/text.h"
#include "daemon/secret/store.h"
#include "tests/unit/unit.h"

#include <sys/stat.h>

static const struct store store = {.backend = &file_backend, .state_dir = "state"};

static mode_t mode_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status.st_mode & 0777;
}

TEST(the_largest_binary_value_round_trips_in_a_private_file)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(secret_clear) struct secret secret = {.name = text_copy("key"), .expires_ms = 5};
    for (size_t i = 0; i < SECRET_VALUE_MAX; i++)
        buffer_add_char(&secret.value, (char)(i * 7));
    ASSERT_OK(file_backend.write(&store, &secret, &error), error);
    ck_assert_uint_eq(mode_of("state/secrets"), 0700);
    ck_assert_uint_eq(mode_of("state/secrets/key.json"), 0600);

    CLEANUP(secret_clear) struct secret read = {0};
    ASSERT_OK(store_get(&store, "key", &read, &error), error);
    ck_assert_uint_eq(read.value.length, SECRET_VALUE_MAX);
    ck_assert_mem_eq(read.value.data, secret.value.data, SECRET_VALUE_MAX);
    ck_assert_int_eq(read.expires_ms, 5);

    ASSERT_OK(file_backend.remove(&store, "key", &error), error);
    ASSERT_FAILS(store_get(&store, "key", &read, &error), error, ERROR_NOT_FOUND, "no secret");
}

TEST(a_damaged_or_newer_record_is_not_taken_for_a_missing_one)
{
    AUTO_ERROR struct error error = {0};
    struct secret secret = {0};
    unit_write("state/secrets/cut.json", "{\"version\":1,\"value\":\"hun");
    ASSERT_FAILS(store_get(&store, "cut", &secret, &error), error, ERROR_INVALID, "is damaged");
    unit_write("state/secrets/new.json", "{\"version\":2,\"value\":\"a\"}");
    ASSERT_FAILS(store_get(&store, "new", &secret, &error), error, ERROR_UNSUPPORTED, "newer brig");
}

TEST(names_cannot_be_paths)
{
    static const char *const bad[] = {"", "1a", "a/b", "../a", "a.b", "a b", "\xc3\xa9"};
    AUTO_ERROR struct error error = {0};
    for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
        ASSERT_FAILS(secret_check_name(bad[i], &error), error, ERROR_INVALID, "a letter");

    AUTO_FREE char *longest = text_printf("A-_%0*d", SECRET_NAME_MAX - 3, 0);
    ck_assert(secret_check_name(longest, &error));
    AUTO_FREE char *longer = text_printf("%sx", longest);
    ck_assert(!secret_check_name(longer, &error));
}
