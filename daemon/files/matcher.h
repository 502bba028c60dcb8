/* Matches paths against rules in gitignore syntax, by asking one long-lived `git check-ignore`.
 *
 * Each list of rules is a directory of .gitignore files in a repository of our own, so git reads
 * nothing that a guest could swap for a FIFO. Nothing is made or started before its first use. */
#pragma once

#include "daemon/files/safe_git.h"

struct matcher;

/* Both strings are borrowed. */
struct matcher *matcher_new(const char *program, const char *scratch_dir);
void matcher_release(struct matcher **variable);

#define AUTO_MATCHER CLEANUP(matcher_release)

/* The matcher's repository, for other commands to run in. */
const struct safe_git *matcher_git(struct matcher *matcher, struct error *error);

/* The number of a new, empty list. */
unsigned matcher_new_list(struct matcher *matcher);

/* Gives a list its rules for `dir`, before anything below `dir` is asked about. */
bool matcher_set_rules(struct matcher *matcher, unsigned list, const char *dir,
                       const struct buffer *rules, struct error *error);

/* As in git, a path also matches when a directory above it does. */
bool matcher_ask(struct matcher *matcher, unsigned list, const char *path, bool directory,
                 bool *matches, struct error *error);
