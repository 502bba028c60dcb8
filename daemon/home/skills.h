/* --skills: the user's own skills and plugins, copied from the host into the workspace. */
#pragma once

#include "daemon/home/home.h"
#include "daemon/lib/file_cache.h"

/* Copies each entry under the profile's project paths that the workspace at `home_fd` lacks. An
 * entry arrives whole or not at all; one that cannot be copied is a warning. A link in the way in
 * the workspace is ERROR_REFUSED. */
bool skills_copy(const struct home *home, int home_fd, struct file_cache *done,
                 struct error *error);

/* Where an entry of a resolved host directory really is, as a new string. People link their skills
 * in from elsewhere, so one link is followed, but no second: the first may lead into a project,
 * where a guest could have planted the next. */
char *skills_locate(const char *dir, const char *name, struct error *error);

/* Opens the directory that holds an absolute path, following no link on the way. */
int skills_open_parent(const char *path, struct error *error);
