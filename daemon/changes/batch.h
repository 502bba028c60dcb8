/* The files of a large apply, copied ahead into one directory of the project, so that they reach
 * the disk with one flush and not with one each. */
#pragma once

#include "daemon/changes/changes.h"

/* For fewer files, flushing a whole filesystem may well take longer. */
enum {
    BATCH_FILES_MIN = 64
};

struct batch {
    const struct review *review;
    int dir_fd;
    struct content *contents; /* for each change; absent where the batch does not have it */
};

#define AUTO_BATCH CLEANUP(batch_clear)

/* Copies what it can, which may be nothing. What a crash left of an earlier batch goes first. */
void batch_make(struct batch *batch, const struct review *review, struct change **chosen,
                size_t count);

/* Removes its directory. */
void batch_clear(struct batch *batch);

/* Moves the file of the change at `index` to `name` in a directory. False if it must be copied. */
bool batch_take(struct batch *batch, size_t index, int dir_fd, const char *name,
                struct content *content);
