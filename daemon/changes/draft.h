/* One file on its way into a directory, where it has another name until it has been checked. */
#pragma once

#include "daemon/changes/review.h"

struct draft {
    int root_fd;
    char *dir;
    size_t made_count; /* how many of the last parts of `dir` were made for it */
    int dir_fd;
    const char *name; /* its final one */
    char *draft_name;
};

#define AUTO_DRAFT CLEANUP(draft_clear)

/* Opens the directory of `path` below `root_fd`, which is made if need be. `path` is borrowed. */
bool draft_open(struct draft *draft, const struct review *review, int root_fd, const char *path,
                struct error *error);

/* Copies the file of the same path below `from_fd`. `content` says what was written. */
bool draft_copy(const struct draft *draft, int from_fd, enum file_durability durability,
                struct content *content, struct error *error);

/* Removes the draft's name, and the directories that were made for it if they are empty. */
void draft_clear(struct draft *draft);

bool draft_remove_empty_dir(int root_fd, const char *dir);
