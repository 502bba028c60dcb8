/* Starts no more boots at once than there are processors. More would finish no sooner, and would
 * leave brigd waiting its turn for a processor behind all of them. Safe to use from any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A boot that takes longer than `hold_ms`, for an image or a VM, lets the next one begin. */
struct pacer *pacer_new(size_t slot_count, int hold_ms);
void pacer_free(struct pacer *pacer);

/* Waits for a slot. The result is for pacer_leave. */
uint64_t pacer_enter(struct pacer *pacer);
void pacer_leave(struct pacer *pacer, uint64_t ticket);
