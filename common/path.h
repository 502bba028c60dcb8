/* Paths as text. Whatever returns `char *` hands over a new string. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

char *path_join(const char *dir, const char *name);
char *path_parent(const char *path);
const char *path_base(const char *path);

/* The rest of `path` below `dir`: "" for `dir` itself, NULL for a path outside it. */
const char *path_within(const char *path, const char *dir);

/* Whether it is relative, with no empty, "." or ".." part. */
bool path_is_plain(const char *path);

/* Makes a user's path absolute, with `~` as `home`. Fails when `cwd` or `home` is needed and NULL.
 */
char *path_absolute(const char *path, const char *cwd, const char *home, struct error *error);
/* The same, and resolves the links in as much of it as exists. */
char *path_resolve(const char *path, const char *cwd, const char *home, struct error *error);

/* The running program, and one of brig's other programs, which is found relative to it. */
char *path_self(struct error *error);
char *path_find_helper(const char *name, struct error *error);
