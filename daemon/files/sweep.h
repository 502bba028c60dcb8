/* The last look at a view's trees, when the guest has ended. It moves aside what a new repository
 * would have git run, and lists what else has appeared that the host may run.
 *
 * The guest has had its say in the trees, so nothing that it can arrange cuts a sweep short or
 * keeps it out of a directory. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

/* Adds host paths to `appeared`, also when it fails for some part of a tree. Once a sweep has
 * succeeded, later ones give its answer. ERROR_NOT_FOUND when no boot is on record. */
bool sweep_run(const char *sandbox_dir, const char *scratch_dir, struct strlist *appeared,
               struct error *error);

/* Forgets the boot and its sweep. */
void sweep_forget(const char *sandbox_dir);
