/* The seccomp profile of an engine's containers.
 *
 * A setuid file that a guest leaves in a shared directory works on the host, and is the host root's
 * if the engine runs as root. A filter cannot see which file a call means, so no file in the guest
 * can be given a setuid or setgid bit. Those that its image has go on working. */
#pragma once

#include "common/buffer.h"

/* Appends it as JSON, in the part of the format that all three engines read alike. */
void seccomp_write_profile(struct buffer *out);

/* For the guest's root: keeps apt working under the profile. */
extern const char seccomp_guest_script[];
