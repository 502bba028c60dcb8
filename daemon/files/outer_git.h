/* The git directory of a linked worktree or a submodule, which lies outside its working tree. */
#pragma once

#include "common/error.h"

/* The directory that the guest needs besides `root` for git to work there, as a new string.
 * ERROR_NOT_FOUND when it needs none.
 *
 * A guest can write a .git file that names any directory. So the answer is ERROR_REFUSED unless
 * that directory, which the guest could not write, names `root` in turn. */
char *outer_git_find(const char *root, const char *git_program, const char *scratch_dir,
                     struct error *error);
