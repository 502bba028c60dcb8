/* Runs git where no configuration but ours applies.
 *
 * A repository's configuration can make almost any git command run a program, and a guest may have
 * written it. So git never runs in the user's repository. It runs in an empty one of ours, and is
 * handed the index, objects or text that it is to read. */
#pragma once

#include "common/child.h"

struct safe_git {
    const char *program;
    char *dir; /* our repository's working tree, in which git runs */
};

/* The program, as a new string with its links resolved. It is the system's if there is one, since a
 * wrapper on the PATH of `env` may need variables that git is not given here. */
char *safe_git_find(const struct strlist *env, struct error *error);

/* Makes the repository at `dir`, in place of whatever is there. */
bool safe_git_init(struct safe_git *git, const char *program, const char *dir, bool sha256,
                   struct error *error);

/* Removes it. */
void safe_git_clear(struct safe_git *git);

#define AUTO_SAFE_GIT CLEANUP(safe_git_clear)

/* One command. Add its arguments to `argv`, and any variables of its own to `env`. */
struct git_command {
    struct strlist argv;
    struct strlist env;
    struct child_spec spec;
};

#define AUTO_GIT_COMMAND CLEANUP(git_command_clear)

void git_command_init(struct git_command *command, const struct safe_git *git);
void git_command_clear(struct git_command *command);

/* Adds the pieces of git's output that each end in NUL. */
void git_split_output(const struct buffer *output, struct strlist *pieces);
