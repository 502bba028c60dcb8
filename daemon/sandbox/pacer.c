#include "daemon/sandbox/pacer.h"

#include "common/clock.h"
#include "common/memory.h"

#include <stdlib.h>
#include <uv.h>

#define NANOSECONDS_PER_MS UINT64_C(1000000)

struct slot {
    uint64_t ticket;
    int64_t free_at_ms;
};

struct pacer {
    uv_mutex_t lock;
    uv_cond_t left;
    int hold_ms;
    uint64_t tickets_given;
    size_t slot_count;
    struct slot slots[];
};

struct pacer *pacer_new(size_t slot_count, int hold_ms)
{
    struct pacer *pacer = memory_new(sizeof *pacer + slot_count * sizeof *pacer->slots);
    pacer->hold_ms = hold_ms;
    pacer->slot_count = slot_count;
    if (uv_mutex_init(&pacer->lock) < 0 || uv_cond_init(&pacer->left) < 0)
        abort();
    return pacer;
}

void pacer_free(struct pacer *pacer)
{
    if (!pacer)
        return;
    uv_cond_destroy(&pacer->left);
    uv_mutex_destroy(&pacer->lock);
    free(pacer);
}

static struct slot *first_to_be_free(struct pacer *pacer)
{
    struct slot *first = &pacer->slots[0];
    for (size_t i = 1; i < pacer->slot_count; i++)
        if (pacer->slots[i].free_at_ms < first->free_at_ms)
            first = &pacer->slots[i];
    return first;
}

uint64_t pacer_enter(struct pacer *pacer)
{
    uv_mutex_lock(&pacer->lock);
    int wait_ms;
    while ((wait_ms = clock_left_ms(first_to_be_free(pacer)->free_at_ms)) > 0)
        uv_cond_timedwait(&pacer->left, &pacer->lock, (uint64_t)wait_ms * NANOSECONDS_PER_MS);

    uint64_t ticket = ++pacer->tickets_given;
    *first_to_be_free(pacer) = (struct slot){ticket, clock_now_ms() + pacer->hold_ms};
    uv_mutex_unlock(&pacer->lock);
    return ticket;
}

void pacer_leave(struct pacer *pacer, uint64_t ticket)
{
    uv_mutex_lock(&pacer->lock);
    for (size_t i = 0; i < pacer->slot_count; i++)
        if (pacer->slots[i].ticket == ticket)
            pacer->slots[i] = (struct slot){0};
    uv_cond_signal(&pacer->left);
    uv_mutex_unlock(&pacer->lock);
}
