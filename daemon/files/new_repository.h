/* Judges a repository that was not there at boot. The guest must be able to write it, so it gets no
 * cover, and the host's git enters it as soon as an index lists it as a submodule. */
#pragma once

#include "daemon/files/scan.h"

/* Adds the entries of the configuration at `path` that make git run nothing. Returns whether those
 * are all of it. */
bool new_repository_read_config(const struct scan *scan, const char *path,
                                struct strlist *harmless);

/* Whether the ".git" file at `path` leads only to a git directory that a walk judges. */
bool new_repository_marker_is_sound(const struct scan *scan, const char *path);

/* Whether git keeps something else than a submodule under this name in a git directory. */
bool new_repository_is_data_dir(const char *name);
