/* A count of what is in use, which stays within a limit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct quota {
    size_t used, max;
};

/* False at the limit. Each that succeeds needs a release. */
bool quota_take(struct quota *quota);
void quota_release(struct quota *quota);
