/* The shim's part in showing host directories to a guest: it mounts them, covers what is hidden or
 * read-only, and covers it again when the host replaces it. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

struct journal;

/* Adds the host directories that view_start will mount, besides the workspace. With `writable`,
 * only those that the guest can write. It needs no namespace. */
bool view_sources(const char *instance_dir, bool writable, struct strlist *dirs,
                  struct error *error);

/* Call it when the workspace and the volumes are mounted, and before the guest starts.
 *
 * If there is anything to guard, a thread does so for as long as the process lasts. It runs `git`
 * as a child of its own, so nobody else may wait for any child but theirs. If it can no longer keep
 * a file from the guest, it says why in the journal and sends the process SIGTERM. */
bool view_start(const char *instance_dir, int root_fd, struct journal *journal,
                struct error *error);

/* Call it once the guest has gone, however that came about: it sweeps the trees (see scan/sweep.h).
 * brigd reports the outcome, and sweeps again if this one failed. */
void view_finish(const char *instance_dir);
