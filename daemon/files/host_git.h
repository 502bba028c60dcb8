/* The git that brig runs on the host. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

struct plan;

/* The system's, or else one on the PATH of `env` that the plan's guest cannot write, as a new
 * string. ERROR_UNAVAILABLE when there is none. */
char *host_git_find(const struct plan *plan, const struct strlist *env, struct error *error);
