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

/* Whether ".." is one of its parts. */
bool path_goes_up(const char *path);

/* Where `path` leads from the absolute directory `dir`, going by its text alone. */
char *path_fold(const char *dir, const char *path);

/* Is shown each place on the way, and returns whether to go on. */
typedef bool path_visitor(void *context, const char *place, bool is_link);

/* Where `path` leads from `dir` when links are followed as the kernel would, whether or not
 * anything is there. NULL for a loop of links, and when the visitor stops. Without a visitor it
 * is path_fold. */
char *path_trace(const char *dir, const char *path, path_visitor *visit, void *context);

/* What a link holds. NULL with errno, which is EINVAL for what is no link. */
char *path_read_link(int dir_fd, const char *path);

/* Makes a user's path absolute, with `~` as `home`. Fails when `cwd` or `home` is needed and NULL.
 */
char *path_absolute(const char *path, const char *cwd, const char *home, struct error *error);
/* The same, and resolves the links in as much of it as exists. */
char *path_resolve(const char *path, const char *cwd, const char *home, struct error *error);

/* The running program, and one of brig's other programs, which is found relative to it. */
char *path_self(struct error *error);
char *path_find_helper(const char *name, struct error *error);
