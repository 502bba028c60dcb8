/* Trees that a guest has written in brig's own directories. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

/* Removes a tree, also where it belongs to the guest's root or is nested to any depth. One that is
 * already gone is success. */
bool guest_files_remove(const char *path, struct error *error);

/* The same for several, which share the cost of any program that it has to run. */
bool guest_files_remove_all(const struct strlist *paths, struct error *error);

/* As guest_files_remove, and it never enters another file system, at the cost of running a program.
 * ERROR_UNAVAILABLE on a system without brig-unshare. */
bool guest_files_remove_unshared(const char *path, struct error *error);
