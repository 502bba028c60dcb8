/* What a file or a link holds, as git would see it. No call follows a link or waits on a FIFO. */
#pragma once

#include "common/digest.h"
#include "common/file.h"

/* The values are git's. */
enum content_mode {
    CONTENT_ABSENT = 0, /* or neither a file nor a link */
    CONTENT_FILE = 0100644,
    CONTENT_PROGRAM = 0100755,
    CONTENT_LINK = 0120000,
};

struct content {
    enum content_mode mode;
    uint64_t size;
    struct digest digest; /* of a file's bytes, or of a link's target */
};

enum content_mode content_mode_of(mode_t mode);
bool content_equal(const struct content *a, const struct content *b);

/* Reads the entry `name` of a directory. With `bytes`, they are appended to it too. ERROR_LIMIT for
 * one that is larger than `limit`. */
bool content_read(int dir_fd, const char *name, uint64_t limit, struct content *content,
                  struct buffer *bytes, struct error *error);

/* The same, by a path below a root. A path that does not lead through directories is absent. */
bool content_read_path(int root_fd, const char *path, uint64_t limit, struct content *content,
                       struct buffer *bytes, struct error *error);

struct content_copy {
    int from_dir_fd;
    const char *from_name;
    int to_dir_fd;
    const char *to_name; /* must not exist */
    bool keeps_times;
    bool is_owners;       /* its owner may read and write the copy, and nobody else may write it */
    uint64_t *bytes_left; /* is reduced by a file's size, or else ERROR_LIMIT; may be NULL */
    enum file_durability durability;
};

/* Copies an entry with its permissions, less setuid, setgid and sticky bits. `content` says what
 * the copy holds, even if the original changed meanwhile; it is absent if nothing was copied. */
bool content_copy(const struct content_copy *copy, struct content *content, struct error *error);
