/* Limits how fast a guest can cause receipts, since it could otherwise push the record of what it
 * did out of a ledger of bounded size. */
#pragma once

#include "common/json.h"

enum {
    THROTTLE_BURST = 2000,
    THROTTLE_INTERVAL_MS = 5000, /* for each receipt beyond the burst */
    THROTTLE_CLASSES = 3,
    THROTTLE_REMEMBERED = 256,
};

/* One sandbox's allowance. Zero it. */
struct throttle {
    struct throttle_bucket {
        int64_t debt_ms;
        int64_t updated_ms;
    } buckets[THROTTLE_CLASSES];
    uint32_t seen[THROTTLE_REMEMBERED]; /* hashes of destinations that have a receipt */
};

/* Whether an event is the user's doing and not the guest's, and so is never limited. */
bool throttle_exempts(const struct json *event);

/* Whether a journal's event gets a receipt. Allowed connections, denied ones and the rest each have
 * their own allowance, the last half of which is kept for destinations not seen before. */
bool throttle_admit(struct throttle *throttle, const struct json *event);
