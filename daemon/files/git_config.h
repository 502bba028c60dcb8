/* A git configuration as the list that `git config --list -z` prints: each entry is "key\nvalue",
 * or a key alone. Sections and names are in lower case. */
#pragma once

#include "daemon/files/safe_git.h"

/* Has git parse a file below `root_fd`, as text: no include is followed. A file that git rejects
 * has no entries. */
bool git_config_read(const struct safe_git *git, int root_fd, const char *path,
                     struct strlist *entries, struct error *error);

/* The last value of a key, or NULL. */
const char *git_config_get(const struct strlist *entries, const char *key);

bool git_config_is_sha256(const struct strlist *entries);

/* Adds each entry that holds no credential, with the passwords and tokens taken out of URLs. */
void git_config_add_public(struct strlist *entries, const struct strlist *from);

/* Makes in `entries` the changes that lead from `before` to `after`. */
void git_config_merge(struct strlist *entries, const struct strlist *before,
                      const struct strlist *after);

/* Appends the entries in the syntax of a file. */
void git_config_write(const struct strlist *entries, struct buffer *out);
