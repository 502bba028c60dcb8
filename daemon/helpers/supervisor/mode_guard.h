/* Keeps setuid and setgid files out of the host's directories, where `nosuid` on the guest's mount
 * would not stop them from working.
 *
 * The guest needs those bits on its own root, to install packages. A seccomp filter cannot see
 * which file a call means, so it hands each chmod that asks for them to the supervisor. That makes
 * the call itself, with the caller's rights, and leaves the bits out anywhere else. */
#pragma once

#include "common/error.h"

/* Filters this process and all that it starts. Returns the descriptor for mode_guard_serve. */
int mode_guard_install(struct error *error);

/* Serves one waiting call, for a process of the user namespace `guest_namespace_fd`. */
void mode_guard_serve(int listener_fd, int guest_namespace_fd);
