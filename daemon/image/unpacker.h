/* One brig-layer that is unpacking a layer. */
#pragma once

#include "daemon/image/scratch.h"

#include <sys/types.h>

/* A zeroed one is closed. */
struct unpacker {
    pid_t pid;
    char *dir;
    int output; /* -1 once it has ended */
    struct buffer said;
    int64_t bytes_read;
};

/* It reads an archive from `input`, and makes the layer in the scratch directory. */
bool unpacker_start(struct unpacker *unpacker, const struct scratch *scratch, int input,
                    struct error *error);

/* Takes in what it has said, once `output` is readable. */
void unpacker_listen(struct unpacker *unpacker);

/* Once `output` has ended, puts the layer in the store and returns its name. If `expected` is set,
 * a layer with another diff id is refused: it could otherwise pass for another image's. `below`
 * names the layers under it, the lowest first, for its hard links to their files. */
char *unpacker_finish(struct unpacker *unpacker, const struct image_job *job,
                      const struct scratch *scratch, const char *expected,
                      const struct strlist *below, struct error *error);

/* Kills it if it is still running. */
void unpacker_close(struct unpacker *unpacker);
