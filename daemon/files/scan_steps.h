/* The parts of a scan, for scan.c alone. */
#pragma once

#include "daemon/files/scan.h"

/* These add to the findings. */
bool walk_tree(struct scan *scan, struct error *error);
bool walk_entry(struct scan *scan, const char *dir, unsigned zone, const char *name,
                struct error *error);
void walk_implied(struct scan *scan);
void walk_skipped(struct scan *scan, char *path);

/* Adds to `implied` what the findings lead to, and to `copies` those that are hidden files. */
bool implied_learn(struct scan *scan, struct error *error);

/* Adds to `implied` what an entry leads to, if it is a link in one of the `hook_dirs`. */
void implied_learn_entry(struct scan *scan, const char *dir, const char *name);

/* Asks git's index about the findings that depend on it. Sets `tracked` in those that stay hidden,
 * and adds the others to the scan's `tracked`. With `wary`, the index counts as the guest's work.
 */
bool tracked_learn(struct scan *scan, struct findings *findings, bool wary, struct error *error);

/* Adds to `gitlinks` the submodules that a working tree's index lists. */
bool tracked_learn_gitlinks(struct scan *scan, const char *worktree, struct error *error);
