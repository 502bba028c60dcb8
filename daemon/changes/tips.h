/* The commits that a repository's branches point at, read from its files without running git. */
#pragma once

#include "common/json.h"

struct tip {
    char *name;   /* "HEAD", or in full, such as "refs/heads/main" */
    char *object; /* in hexadecimal */
};

struct tips {
    struct tip *items; /* sorted by name, so HEAD is the first */
    size_t count;
};

#define AUTO_TIPS CLEANUP(tips_clear)

void tips_clear(struct tips *tips);

/* Reads every ref of `git_dir`, and `head_file`; both lie below `root_fd`. Whatever is missing or
 * is not a ref is left out. */
bool tips_read(struct tips *tips, int root_fd, const char *git_dir, const char *head_file,
               struct error *error);

/* Adds the objects to a list, and sorts it. */
void tips_add_objects(const struct tips *tips, struct strlist *objects);
