#pragma once

#include "common/file.h"
#include "daemon/files/layout.h"

/* What the last boot found in a directory, whichever sandbox's it was: see struct tree. `found` is
 * that tree's part of a boot record. */
bool tree_memory_recall(const char *state_dir, struct tree *tree, struct error *error);
bool tree_memory_keep(const char *state_dir, const struct json *found,
                      enum file_durability durability, struct error *error);
