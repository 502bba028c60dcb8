/* Keeps the covers in place while the host goes on changing the trees.
 *
 * A mount hangs on a directory entry, so it is gone as soon as the host renames another file over
 * that one. The guard watches every searched directory with inotify, and covers again. */
#pragma once

#include "common/json.h"
#include "daemon/files/layout.h"

struct guard;
struct journal;

/* Takes the layout's contents over. The directory's name and the journal must last as long as the
 * process, as the guard itself does. */
struct guard *guard_new(struct layout *layout, const char *instance_dir, struct journal *journal,
                        struct error *error);

const struct layout *guard_layout(const struct guard *guard);

/* Scans and covers a tree whose two mounts are given (see cover.h), and takes their descriptors
 * over. What it found is added to the boot record. */
bool guard_add(struct guard *guard, const struct tree *tree, int lower_fd, int upper_fd,
               struct json *record, struct error *error);

/* Starts the thread. */
bool guard_start(struct guard *guard, struct error *error);
