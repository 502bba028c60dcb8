/* Which of the guest's files may never be written to the host, whatever the host has. */
#pragma once

#include "daemon/changes/changes.h"

/* `mode` is that of the guest's file, which is absent for a deletion. */
bool verdict_on(struct review *review, const char *path, enum content_mode mode,
                enum refusal *refusal, struct error *error);

/* Whether the guest may be given the host's side of a change. */
bool verdict_may_copy(const struct review *review, const struct change *change);

/* Whether a link at `path` that holds `target` stays within the project, and out of .git. */
bool verdict_link_is_inside(const char *project, const char *path, const char *target);
