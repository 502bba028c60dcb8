/* What an external runtime can enforce, and what becomes of a plan that wants more. */
#pragma once

#include "daemon/driver/driver.h"

enum ability {
    CAN_VM = 1 << 0,
    CAN_WINDOW = 1 << 1,
    CAN_SEPARATE = 1 << 2, /* keep one sandbox's network from another's */
    CAN_NAME_PEERS = 1 << 3,
    CAN_PUBLISH = 1 << 4,
    CAN_LIMIT_MEMORY = 1 << 5,
    CAN_LIMIT_CPUS = 1 << 6,
    CAN_LIMIT_PIDS = 1 << 7,
    CAN_AVOID_ROOT = 1 << 8,    /* run the agent as an ordinary user */
    CAN_LOCK_ROOT = 1 << 9,     /* and keep it so */
    CAN_CONFINE_ROOT = 1 << 10, /* keep the guest from making a setuid-root file on the host */
    CAN_MASK = 1 << 11,         /* hide a file from the guest's root too */
    CAN_REVIEW = 1 << 12,
    CAN_PERSIST = 1 << 13,
    CAN_PASS_STATUS = 1 << 14,
};

/* Refuses a choice of the user's that needs more than `abilities`, and names a runtime that has it.
 * Adds the defaults that need more to the plan's `unenforced`. */
bool ability_fit(const char *runtime, unsigned abilities, const struct settings *settings,
                 struct plan *plan, struct error *error);
