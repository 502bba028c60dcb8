/* Egress events for the journal. A repeat within a few seconds is left out, and so is whatever
 * passes a rate that only a flood reaches; the next event then says how many were lost. */
#pragma once

#include "daemon/lib/net_rule.h"

enum {
    EGRESS_LOG_RECENT = 128
};

struct egress_log {
    struct journal *journal;
    struct {
        uint64_t hash;
        int64_t time_ms;
    } recent[EGRESS_LOG_RECENT];
    int64_t second;
    unsigned allowed_in_second; /* counted apart, so that a flood of one hides none of the other */
    unsigned denied_in_second;
    int64_t skipped;
};

/* `host` may be NULL and `port` 0, where there is none. `note`, if any, says what became of a
 * connection that the policy allowed. */
void egress_log_allowed(struct egress_log *log, const struct host *host, uint16_t port,
                        const char *note);
void egress_log_denied(struct egress_log *log, const struct host *host, uint16_t port,
                       const char *reason);

/* After a change of policy, nothing is a repeat. */
void egress_log_forget(struct egress_log *log);
