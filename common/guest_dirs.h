/* The host directories that a guest can write, or ever could. What a guest leaves in one outlasts
 * its sandbox, so none is ever taken off the list, which is a file in the state directory. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

/* Call it before a guest is given `dir`, which is absolute and resolved, and exists. */
bool guest_dirs_add(const char *state_dir, const char *dir, struct error *error);

/* Fills an empty buffer with the list. */
bool guest_dirs_read(const char *state_dir, struct buffer *list, struct error *error);

/* The listed directory in which an absolute path ends, or through which it leads, by any number of
 * links; or NULL. It is borrowed from the list, so for one that has moved it is the old path. */
const char *guest_dirs_find(const struct buffer *list, const char *path);
