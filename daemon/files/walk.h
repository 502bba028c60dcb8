/* What the two halves of a walk share: walk.c judges files, and walk_git.c git directories. */
#pragma once

#include "daemon/files/scan.h"

/* The entry in hand. */
struct walk_item {
    int dir_fd;
    unsigned zone; /* of its directory */
    const char *name;
    char *path;
    mode_t type;
    ino_t inode;
};

void walk_add(struct scan *scan, enum finding_kind kind, const struct walk_item *item);

/* What git obeys is protected if it was there at boot. It is too late for one that was not. */
void walk_add_control(struct scan *scan, enum finding_kind kind, const struct walk_item *item);

/* Whether the scan has a baseline, and that lacks the path. */
bool walk_is_new(const struct scan *scan, const char *path);

/* Visits a directory's entries, which are in `zone`. */
bool walk_descend(struct scan *scan, const struct walk_item *item, unsigned zone,
                  struct error *error);

/* Judges an entry by those of its zones that are git's. */
bool walk_git_entry(struct scan *scan, const struct walk_item *item, struct error *error);

/* Judges a working tree's ".git", of any type, and its "HEAD". */
bool walk_git_marker(struct scan *scan, const struct walk_item *item, struct error *error);
void walk_git_head(struct scan *scan, const struct walk_item *item);

/* Whether the entry makes a submodule's git directory of one that was taken for a plain one. */
bool walk_git_completes_dir(const struct walk_item *item);
