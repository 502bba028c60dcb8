/* Where a working tree's git directory is, found by reading files and never by running git. */
#pragma once

#include "common/error.h"

#define GIT_DIR_NAME ".git"

/* Both are absolute, with links resolved. They are what the working tree claims, and a guest may
 * have written that claim. */
struct repository {
    char *git_dir;
    char *common_dir; /* holds the objects and the configuration; differs in a linked worktree */
};

#define AUTO_REPOSITORY CLEANUP(repository_clear)

/* The innermost directory above `path` that has a .git, as a new string; NULL when there is none.
 * Both are relative to `root_fd`. */
char *repository_worktree_of(int root_fd, const char *path);

/* Reads `worktree`/.git below `root_fd`, whose path is `root`. ERROR_NOT_FOUND if there is none. */
bool repository_open(struct repository *repository, int root_fd, const char *root,
                     const char *worktree, struct error *error);
void repository_clear(struct repository *repository);

/* Reads a file that holds one path, such as a linked worktree's "gitdir". The path is resolved from
 * `dir`, and follows `prefix` in the file. */
char *repository_read_path(int root_fd, const char *path, const char *prefix, const char *dir,
                           struct error *error);
