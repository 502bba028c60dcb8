/* Other files that hold what a hidden one does: its hard links, and the copies that editors make.
 */
#pragma once

#include "common/strlist.h"

#include <sys/types.h>

struct secret_copies {
    struct strlist files; /* sorted: "INODE/PATH" of each hidden file */
    size_t linked_count;  /* of those that had another name when they were noted */
};

void secret_copies_clear(struct secret_copies *copies);

/* Notes a hidden file, which lies below `root_fd`. */
void secret_copies_note(struct secret_copies *copies, int root_fd, const char *path);

/* Whether the file at `path` is another name of one that was noted. */
bool secret_copies_has_link(const struct secret_copies *copies, int root_fd, const char *path,
                            ino_t inode);

/* For the name of a swap file or a backup, such as "#id_rsa#", that of the file which it stands
 * for, as a new string. Otherwise NULL. */
char *secret_copies_original_name(const char *name);
