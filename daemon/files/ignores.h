/* What git ignores in a tree, by the .gitignore and info/exclude files of the innermost repository.
 * Each file is read once, when a path below it is first asked about. */
#pragma once

#include "daemon/files/matcher.h"

struct ignores {
    struct matcher *matcher; /* borrowed, like the descriptor */
    int root_fd;
    struct ignore_scope *scopes; /* one for each repository */
    size_t scope_count;
};

void ignores_clear(struct ignores *ignores);

bool ignores_ask(struct ignores *ignores, const char *path, bool directory, bool *ignored,
                 struct error *error);
