#include "common/clock.h"
#include "daemon/sandbox/pacer.h"
#include "tests/unit/unit.h"

enum {
    FOREVER_MS = 3600 * 1000,
    SHORT_MS = 20,
};

TEST(a_slot_is_free_again_once_it_is_left)
{
    struct pacer *pacer = pacer_new(2, FOREVER_MS);
    uint64_t first = pacer_enter(pacer);
    pacer_enter(pacer);
    pacer_leave(pacer, first);
    ck_assert_uint_ne(pacer_enter(pacer), first);
    pacer_free(pacer);
}

TEST(a_boot_that_overstays_holds_up_the_next_and_cannot_free_its_slot)
{
    struct pacer *pacer = pacer_new(1, SHORT_MS);
    int64_t start_ms = clock_now_ms();
    uint64_t slow = pacer_enter(pacer);
    pacer_enter(pacer);
    pacer_leave(pacer, slow);
    pacer_enter(pacer);
    ck_assert_int_ge(clock_now_ms(), start_ms + SHORT_MS + SHORT_MS);
    pacer_free(pacer);
}
