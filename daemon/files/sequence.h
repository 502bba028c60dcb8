/* What git keeps of a rebase or a cherry-pick that has stopped halfway. `git status` tells the user
 * to continue it, and it may name commands for git to run then. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether this entry of a git directory is such a record, and names a command or cannot be read.
 * What was last changed before `since_ns` is the user's own, and does not count. */
bool sequence_runs_commands(int git_dir_fd, const char *name, int64_t since_ns);
