#include "daemon/sandbox/boot_limiter.h"

#include "common/clock.h"
#include "tests/unit/unit.h"

enum {
    FOREVER_MS = 3600 * 1000,
    SHORT_MS = 20,
};

TEST(a_slot_is_free_again_once_it_is_left)
{
    struct boot_limiter *limiter = boot_limiter_new(2, FOREVER_MS);
    uint64_t first = boot_limiter_enter(limiter);
    boot_limiter_enter(limiter);
    boot_limiter_leave(limiter, first);
    ck_assert_uint_ne(boot_limiter_enter(limiter), first);
    boot_limiter_free(limiter);
}

TEST(a_boot_that_overstays_holds_up_the_next_and_cannot_free_its_slot)
{
    struct boot_limiter *limiter = boot_limiter_new(1, SHORT_MS);
    int64_t start_ms = clock_now_ms();
    uint64_t slow = boot_limiter_enter(limiter);
    boot_limiter_enter(limiter);
    boot_limiter_leave(limiter, slow);
    boot_limiter_enter(limiter);
    ck_assert_int_ge(clock_now_ms(), start_ms + SHORT_MS + SHORT_MS);
    boot_limiter_free(limiter);
}
