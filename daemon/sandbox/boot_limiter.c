#include "daemon/sandbox/boot_limiter.h"

#include "common/clock.h"
#include "common/memory.h"

#include <stdlib.h>
#include <uv.h>

#define NANOSECONDS_PER_MS UINT64_C(1000000)

struct slot {
    uint64_t ticket;
    int64_t free_at_ms;
};

struct boot_limiter {
    uv_mutex_t lock;
    uv_cond_t left;
    int hold_ms;
    uint64_t tickets_given;
    size_t slot_count;
    struct slot slots[];
};

struct boot_limiter *boot_limiter_new(size_t slot_count, int hold_ms)
{
    struct boot_limiter *limiter =
        memory_new(sizeof *limiter + slot_count * sizeof *limiter->slots);
    limiter->hold_ms = hold_ms;
    limiter->slot_count = slot_count;
    if (uv_mutex_init(&limiter->lock) < 0 || uv_cond_init(&limiter->left) < 0)
        abort();
    return limiter;
}

void boot_limiter_free(struct boot_limiter *limiter)
{
    if (!limiter)
        return;
    uv_cond_destroy(&limiter->left);
    uv_mutex_destroy(&limiter->lock);
    free(limiter);
}

static struct slot *first_to_be_free(struct boot_limiter *limiter)
{
    struct slot *first = &limiter->slots[0];
    for (size_t i = 1; i < limiter->slot_count; i++)
        if (limiter->slots[i].free_at_ms < first->free_at_ms)
            first = &limiter->slots[i];
    return first;
}

uint64_t boot_limiter_enter(struct boot_limiter *limiter)
{
    uv_mutex_lock(&limiter->lock);
    int wait_ms;
    while ((wait_ms = clock_left_ms(first_to_be_free(limiter)->free_at_ms)) > 0)
        uv_cond_timedwait(&limiter->left, &limiter->lock, (uint64_t)wait_ms * NANOSECONDS_PER_MS);

    uint64_t ticket = ++limiter->tickets_given;
    *first_to_be_free(limiter) = (struct slot){ticket, clock_now_ms() + limiter->hold_ms};
    uv_mutex_unlock(&limiter->lock);
    return ticket;
}

void boot_limiter_leave(struct boot_limiter *limiter, uint64_t ticket)
{
    uv_mutex_lock(&limiter->lock);
    for (size_t i = 0; i < limiter->slot_count; i++)
        if (limiter->slots[i].ticket == ticket)
            limiter->slots[i] = (struct slot){0};
    uv_cond_signal(&limiter->left);
    uv_mutex_unlock(&limiter->lock);
}
