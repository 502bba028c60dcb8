/* Mounting by descriptor, so that no path is looked up twice and no link is followed. */
#pragma once

#include "common/error.h"

#include <stdint.h>

enum mount_access {
    MOUNT_WRITABLE,
    MOUNT_READ_ONLY,
};

/* Opens a directory of the host's by its absolute, resolved path. A link anywhere in that path is
 * ERROR_REFUSED, since a guest may have put it there. */
int mounts_open_source(const char *path, struct error *error);

/* Binds a file, link or directory, with the mounts below it, onto a target of the same kind. Both
 * may be O_PATH descriptors. Devices and setuid bits have no effect through the new mount. */
bool mounts_bind(int source_fd, int target_fd, enum mount_access access, struct error *error);

/* Mounts a new tmpfs, whose root has `mode` and belongs to `owner`, and returns that root. */
int mounts_tmpfs(int target_fd, int64_t size_bytes, unsigned mode, unsigned owner,
                 struct error *error);
