/* Where things are mounted in a guest. All of it is pure. */
#pragma once

#include "daemon/plan/plan.h"

/* For whoever makes a plan: fills `mounts` from its other members. */
void plan_lay_out_mounts(struct plan *plan);

/* Whether it is a directory that the user gave the sandbox: the workspace, the project or a
 * --mount. */
bool plan_mount_is_given(const struct plan_mount *mount);

/* Whether the guest can write the mount's source. A review's guest writes a copy. */
bool plan_mount_is_writable(const struct plan *plan, const struct plan_mount *mount);

/* The given directory that holds a resolved host path, or NULL. One that the guest has at the
 * same path is preferred. */
const struct plan_mount *plan_find_mount(const struct plan *plan, const char *host_path);

/* Whether the guest has a resolved host path at that same path. */
bool plan_shows_in_place(const struct plan *plan, const char *host_path);

/* A new string: the guest's name for a resolved host path, or NULL if it does not have it. */
char *plan_guest_path(const struct plan *plan, const char *host_path);
