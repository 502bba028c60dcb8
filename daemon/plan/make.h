/* From a profile, settings and a driver's offer to a plan. It makes no system call. */
#pragma once

#include "daemon/config/profile.h"
#include "daemon/config/settings.h"
#include "daemon/plan/plan.h"

/* Paths are absolute and resolved, as those in the settings are. */
struct plan_sources {
    const char *sandbox;
    const struct profile *profile;
    const struct settings *settings;
    const struct runtime_offer *offer;
    const char *workspace;
    const char *project;   /* may be NULL */
    const char *home;      /* the user's */
    const char *cache_dir; /* NULL unless the settings ask for shared caches */
    int64_t host_cpus;
};

/* Refuses a choice of the user's that the runtime cannot enforce, and names a runtime that can. The
 * defaults that it cannot enforce go in `unenforced`. Clear the plan even after a failure. */
bool plan_make(struct plan *plan, const struct plan_sources *sources, struct error *error);

/* Its steps, each in a file of its own. */
bool plan_make_network(struct net_plan *plan, const struct profile *profile,
                       const struct settings *settings, struct error *error);
bool plan_make_view(struct view_plan *plan, const struct plan_sources *sources,
                    struct error *error);
bool plan_make_fit(struct plan *plan, const struct plan_sources *sources, struct error *error);
