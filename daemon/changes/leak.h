/* Whether a change would bring one of the sandbox's credentials into the project. */
#pragma once

#include "daemon/changes/changes.h"

/* Searches its path, and its bytes or its link's target in the copy at `copy_fd`. */
bool leak_in_change(int copy_fd, const struct change *change, const struct strlist *secrets);
