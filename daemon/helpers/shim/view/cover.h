/* The mounts that keep one tree's findings from the guest.
 *
 * A tree is mounted twice, one on top of the other. Covers go on the upper mount, which the guest
 * sees. Their parents are bound on themselves in the lower one: a directory that is a mount point
 * anywhere in a namespace cannot be renamed there, and this way no boundary comes between two
 * directories of the project, which would make `git mv` fail with EXDEV. */
#pragma once

#include "daemon/files/scan.h"

struct covers {
    const char *instance_dir;
    struct scan *scan;
    int upper_fd;
    int lower_fd;
    int masks_fd;        /* borrowed: see covers_open_masks */
    struct cover *items; /* sorted by path: all that was ever covered */
    size_t count;
};

/* Makes afresh the directory of the empty files and links that are mounted over others. */
int covers_open_masks(const char *instance_dir, struct error *error);

/* Covers a finding, unless it is covered already or is gone. */
bool covers_add(struct covers *covers, const struct finding *finding, struct error *error);

/* If the path was ever covered, covers whatever is there now in the same way. It asks nobody, so it
 * is the quickest answer to a file being replaced. */
bool covers_restore(struct covers *covers, const char *path, struct error *error);

/* Takes a cover off, and forgets it. */
bool covers_lift(struct covers *covers, const char *path, struct error *error);
