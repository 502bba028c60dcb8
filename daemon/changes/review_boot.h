/* --review: the guest works on a private copy of the project, and the user decides what of its work
 * comes back. */
#pragma once

#include "daemon/changes/view_layout.h"

/* Before a boot: makes the copy, or keeps the one there is, and puts it in the project's place in
 * the layout. */
bool review_prepare(const struct view_request *view, struct layout *layout, struct error *error);

/* Makes review_prepare's refusal, of a copy that has work and also a file that is now to be hidden,
 * while the guest still runs. It costs a scan of the project. */
bool review_check_hidden(const struct view_request *view, struct error *error);

/* For a boot without --review: says so if an earlier review left work behind. */
void review_warn_if_left(const struct sandbox_place *place, const struct progress *progress);

/* Before `rm` without --force, when the guest has ended or is still running: ERROR_REFUSED while a
 * review has work that was not applied. */
bool review_check_removable(const struct sandbox_place *place, struct error *error);
