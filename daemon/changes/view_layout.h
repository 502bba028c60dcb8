/* Works out which host directories a sandbox's view is made of, as they are now: those of the plan,
 * and the repositories that are found in and around them. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/changes/place.h"
#include "daemon/files/layout.h"
#include "daemon/plan/plan.h"

/* One request's work on a sandbox's view. All of it is borrowed. */
struct view_request {
    const struct call *call;
    const struct plan *plan;
    struct sandbox_place place;
    const struct strlist *agent_state; /* the profile's statePaths */
};

/* Refuses a plan whose directories cannot be shown. It is quick, and creates nothing. */
bool view_check(const struct view_request *view, struct error *error);

/* Checks the same, and creates nothing. The project comes first, then its git directory if that
 * lies outside it. What the user should know of is added to `warnings`. */
bool view_layout_make(struct layout *layout, const struct view_request *view,
                      struct strlist *warnings, struct error *error);
