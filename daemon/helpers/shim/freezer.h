/* Keeps every process of the guest stopped for as long as anyone holds it so: by the cgroup
 * freezer, or else by SIGSTOP. Nothing here waits. */
#pragma once

#include "daemon/helpers/shim/supervisor.h"

struct freezer {
    const struct cgroups *cgroups;
    struct supervisor *supervisor;
    unsigned holders;
    bool is_off;
};

/* The processes stop a little later: see freezer_is_frozen. A hold that succeeds needs a release.
 */
bool freezer_hold(struct freezer *freezer, struct error *error);
void freezer_release(struct freezer *freezer);

bool freezer_is_held(const struct freezer *freezer);
bool freezer_is_frozen(const struct freezer *freezer);

/* For a stop: lets the guest run whoever holds it or has signalled it, and refuses new holds. */
void freezer_turn_off(struct freezer *freezer);
