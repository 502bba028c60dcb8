/* Makes a review's private copy.
 *
 * The working tree is really copied: on an overlay, renaming a directory fails, and the host's
 * later changes would show through. What is large and is not the project's own is not copied. Git
 * borrows the host's objects, and a dependency directory gets a layer for the guest's changes. */
#pragma once

#include "daemon/changes/base.h"
#include "daemon/files/scan.h"

struct copier {
    const char *dir;     /* the review's directory */
    bool uses_layers;    /* otherwise dependency directories are copied too */
    struct layout trees; /* what must be mounted over the copy */
};

/* Copies what a scan with `lists_files` found to `name` in the review's directory. Each file of the
 * working tree is added to `base`. */
bool copy_tree(struct copier *copier, struct scan *scan, const char *name, struct base *base,
               struct error *error);
