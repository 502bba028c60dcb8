/* Other files that hold what a hidden one does: its hard links, and the copies that editors make.
 */
#pragma once

#include "common/strlist.h"

#include <sys/types.h>

struct twins {
    struct strlist files; /* sorted: "INODE/PATH" of each hidden file */
    size_t linked_count;  /* of those that had another name when they were noted */
};

void twins_clear(struct twins *twins);

/* Notes a hidden file, which lies below `root_fd`. */
void twins_note(struct twins *twins, int root_fd, const char *path);

/* Whether the file at `path` is another name of one that was noted. */
bool twins_has_link(const struct twins *twins, int root_fd, const char *path, ino_t inode);

/* For the name of a swap file or a backup, such as "#id_rsa#", that of the file which it stands
 * for, as a new string. Otherwise NULL. */
char *twins_original_name(const char *name);
