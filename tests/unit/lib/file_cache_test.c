#include "daemon/lib/file_cache.h"

#include "tests/unit/unit.h"

TEST(an_answer_holds_until_any_of_its_files_changes)
{
    struct file_cache *cache = file_cache_new(4);
    AUTO_JSON struct json *answer = json_new_string("answer");
    unit_write("present", "");
    struct file_stamp stamps[] = {file_stamp_of("present"), file_stamp_of("absent")};

    ck_assert_ptr_null(file_cache_get(cache, "key", stamps, 2));
    file_cache_put(cache, "key", stamps, 2, answer);
    AUTO_JSON struct json *kept = file_cache_get(cache, "key", stamps, 2);
    ck_assert(kept != answer && json_equal(kept, answer));
    ck_assert(!file_cache_has(cache, "other", stamps, 2) &&
              !file_cache_has(cache, "key", stamps, 1));

    unit_write("absent", "");
    stamps[1] = file_stamp_of("absent");
    ck_assert(!file_cache_has(cache, "key", stamps, 2));
    file_cache_free(cache);
}

TEST(only_a_new_key_pushes_the_oldest_out)
{
    struct file_cache *cache = file_cache_new(2);

    file_cache_put(cache, "a", NULL, 0, NULL);
    file_cache_put(cache, "b", NULL, 0, NULL);
    file_cache_put(cache, "b", NULL, 0, NULL);
    ck_assert(file_cache_has(cache, "a", NULL, 0));
    file_cache_put(cache, "c", NULL, 0, NULL);
    ck_assert(!file_cache_has(cache, "a", NULL, 0));
    ck_assert(file_cache_has(cache, "b", NULL, 0) && file_cache_has(cache, "c", NULL, 0));
    file_cache_free(cache);
}
