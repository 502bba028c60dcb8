/* Keeps single files in a tmpfs volume and in the workspace beneath it the same.
 *
 * A bind mount cannot be replaced by rename, and a symbolic link is lost by it, yet that is how
 * programs save. So the guest has a plain file, and each change is copied to the other side. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

#include <uv.h>

/* Sandboxes can share a workspace, so each needs an `id` of its own. With the same one at each
 * boot, the next copy clears away what a shim that was killed has left. */
struct mirror *mirror_new(uv_loop_t *loop, uint64_t id);

/* Mirrors the file `name` between two directories, starting from the host's. It takes over both
 * descriptors. */
bool mirror_add(struct mirror *mirror, int host_dir_fd, int guest_dir_fd, const char *name,
                struct error *error);

/* Whether this name in this directory of the guest's is mirrored. Accepts NULL. */
bool mirror_has(const struct mirror *mirror, int guest_dir_fd, const char *name);

/* Has what has changed copied now, off the loop; otherwise that happens within a moment. Returns a
 * pass, for mirror_has_finished. Both accept NULL. */
uint64_t mirror_request(struct mirror *mirror);
bool mirror_has_finished(const struct mirror *mirror, uint64_t pass);

/* `on_pass` is called on the loop as each pass finishes. Accepts NULL. */
void mirror_observe(struct mirror *mirror, void (*on_pass)(void *context), void *context);

/* For when the loop has ended: finishes every pass before it returns, and appends a sentence for
 * each file whose last change could not be saved on the host. Accepts NULL. */
void mirror_finish(struct mirror *mirror, struct strlist *unsaved);
