/* Starts no more boots at once than there are processors. More would finish no sooner, and would
 * leave brigd waiting its turn for a processor behind all of them. Safe to use from any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A boot that takes longer than `hold_ms`, for an image or a VM, lets the next one begin. */
struct boot_limiter *boot_limiter_new(size_t slot_count, int hold_ms);
void boot_limiter_free(struct boot_limiter *limiter);

/* Waits for a slot. The result is for boot_limiter_leave. */
uint64_t boot_limiter_enter(struct boot_limiter *limiter);
void boot_limiter_leave(struct boot_limiter *limiter, uint64_t ticket);
