/* Copies a list of entries from one tree to another, on several threads. */
#pragma once

#include "daemon/changes/base.h"

/* A directory comes before what is in it. Each file and link but a .git is added to
 * `base`, which may be NULL. */
bool copy_files(int from_fd, int to_fd, const struct strlist *paths, struct base *base,
                struct error *error);
