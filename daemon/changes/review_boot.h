/* --review: the guest works on a private copy of the project, and the user decides what of its work
 * comes back. */
#pragma once

#include "daemon/files/layout.h"

struct target;

/* Before a boot: makes the copy, or keeps the one there is, and puts it in the project's place in
 * the layout. */
bool review_prepare(const struct target *target, struct layout *layout, struct error *error);

/* For a boot without --review: says so if an earlier review left work behind. */
void review_warn_if_left(const struct target *target);
