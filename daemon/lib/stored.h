/* The JSON objects that brig keeps on disk. Each is a file that only the user can read, and is
 * replaced in one step. Its text is wiped from memory, so it may hold a secret. */
#pragma once

#include "common/file.h"
#include "common/json.h"

struct stored_format {
    int version;           /* the member "version"; 0 for a format that has no such member */
    size_t size_max;       /* 0 for one that grows with the user's project, and may have 256 MiB */
    bool may_lack_version; /* a file without the member is read all the same */
    bool is_indented;      /* for people to read */
    bool makes_dir;        /* writing makes the file's missing parents */
};

/* A new object that holds only the version. */
struct json *stored_new(const struct stored_format *format);

/* Fails with ERROR_NOT_FOUND when there is no file, ERROR_UNSUPPORTED when a newer brig wrote it,
 * ERROR_INVALID when it is damaged, and ERROR_LIMIT when it is too large. */
struct json *stored_read(const struct stored_format *format, const char *path, struct error *error);

/* Adds the version to an object that lacks it, and otherwise only reads the object. */
bool stored_write(const struct stored_format *format, const char *path, struct json *object,
                  enum file_durability durability, struct error *error);
