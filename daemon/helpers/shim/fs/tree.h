/* Walks a tree that a guest may have written, following no link. */
#pragma once

#include "common/error.h"

#include <stdint.h>
#include <sys/stat.h>

enum {
    TREE_DEPTH_MAX = 2048
};

/* Returns whether to go into the entry, if it is a directory. */
typedef bool tree_visitor(void *context, int dir_fd, const char *name, const struct statx *status);

/* Visits all below `name` that can be read, to TREE_DEPTH_MAX levels. */
void tree_walk(int dir_fd, const char *name, tree_visitor *visit, void *context);

/* Makes a directory that belongs to the guest's root, unless it is there. */
bool tree_make_root_dir(const char *path, unsigned root_id, struct error *error);

/* The disk space that it takes. */
int64_t tree_measure(const char *path);
