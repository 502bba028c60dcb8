/* The store's layers, and brig-layer, which makes them. */
#pragma once

#include "daemon/image/scratch.h"

/* A layer's LAYER_FACTS; NULL unless the store has it whole. */
struct json *layers_find(const struct image_store *store, const char *name);

/* The LAYER_FACTS of any layer's directory, or NULL. */
struct json *layers_facts(const char *dir);

/* Its lower directory, as a new string. */
char *layers_root(const struct image_store *store, const char *name);

/* Adds the lower directories for the named layers, in the opposite order: the topmost first. False
 * if the store lacks one. */
bool layers_stack(const struct image_store *store, const struct strlist *names,
                  struct strlist *roots);

/* An unpacked layer is named by its diff id, unless it has borrowed files from those `below` it.
 * This is its name then, as a new string. */
char *layers_name_over(const struct strlist *below, const char *diff_id);

/* Moves a finished layer from the scratch directory into the store, unless it is already there. */
bool layers_add(const struct image_store *store, const struct scratch *scratch, const char *dir,
                const char *name, struct error *error);

/* Starts writing the named layers to the disk, and does not wait. */
void layers_flush(const struct image_store *store, const struct json *names);

/* Adds `brig-unshare --as-user brig-layer COMMAND` to an argv. */
bool layers_command(struct strlist *argv, const char *command, struct error *error);
