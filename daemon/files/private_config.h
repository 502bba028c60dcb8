/* The guest's own copies of git configurations. They hold no credential, last until the sandbox is
 * removed, and follow the changes that the host makes to its own. */
#pragma once

#include "daemon/files/scan.h"

/* Below the view's directory, and below LAYOUT_GUEST_DIR, where the guest can write it. */
#define PRIVATE_CONFIG_DIR "git"

/* Makes or updates the copy of the configuration at `path` in the scan's tree, and returns its
 * name. */
char *private_config_update(struct scan *scan, const char *sandbox_dir, const char *path,
                            struct error *error);

/* Keeps a hidden file out of the guest's `git status` and `git add`. */
bool private_config_exclude(const struct scan *scan, const char *sandbox_dir, const char *path,
                            struct error *error);

/* Forgets the hidden files of an earlier boot, and makes the directory. */
bool private_config_prepare(const char *sandbox_dir, struct error *error);
