/* What an engine says of itself, and what follows from that for a sandbox. */
#pragma once

#include "daemon/driver/engine/dialect.h"
#include "daemon/driver/external/guest.h"

struct engine_host {
    bool rootless;
    unsigned cgroups; /* the abilities that its cgroups give: limits, and the pause of a review */
};

/* Runs its `info` once for each daemon. */
bool engine_host_probe(struct engine_host *host, const struct runtime_cli *cli,
                       struct error *error);

/* Pure: reads the output of `info`. */
bool engine_host_parse(struct engine_host *host, const char *engine, const struct json *info,
                       struct error *error);

/* How one plan is carried out on one engine. */
struct engine_fit {
    unsigned abilities;
    bool maps_user;
    struct guest_ids user;  /* who the agent is */
    struct guest_ids owner; /* who the invoking user is in the guest */
};

/* Pure. `runtime` is the low-level one, or NULL for the engine's own; `caller` is the invoking user
 * on the host. */
struct engine_fit engine_host_fit(const struct engine_host *host, const struct dialect *dialect,
                                  const char *runtime, bool as_root, struct guest_ids caller);

bool engine_runs_urunc(const char *runtime);
