/* The guest's root, put together in the shim's mount namespace: the image under a writable layer,
 * brig's own files, and the workspace. What is mounted on it later reaches the guest too,
 * and must be `nosuid`; see fs/mounts.h and the supervisor's mode_guard.h. */
#pragma once

#include "daemon/helpers/shim/boot.h"

struct root {
    int fd;
    int workspace_fd; /* as the host has it, with nothing mounted on it; or -1 */
    int own_fd;       /* a writable way into the guest's GUEST_DIR */
};

/* Call it after boot_layer_make. */
bool root_mount(struct root *root, const struct boot *boot, struct error *error);

/* Adds a PEM certificate to the guest's bundle. */
bool root_add_authority(const struct root *root, const char *pem, struct error *error);
