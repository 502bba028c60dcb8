/* One profile directory, as it was last read. */
#pragma once

#include "common/file.h"
#include "daemon/config/profile.h"

enum {
    PROFILE_DIR_FILES_MAX = 1024
};

struct profile_file {
    char *path;
    struct file_stamp stamp;
    char *name;                    /* for a broken file, the best guess */
    const struct profile *profile; /* NULL when the file is broken */
    char *problem;
};

/* Zero it and set `path`. */
struct profile_dir {
    char *path;
    struct file_stamp stamp;
    struct profile_file *entries;
    size_t count;
};

void profile_dir_clear(struct profile_dir *dir);

/* Reads what has changed. A missing directory is an empty one. */
bool profile_dir_refresh(struct profile_dir *dir, struct error *error);

/* The first file that claims a name, or NULL. */
const struct profile_file *profile_dir_find(const struct profile_dir *dir, const char *name);

/* Fails when the file is broken, or another claims its name too. */
bool profile_dir_check(const struct profile_dir *dir, const struct profile_file *entry,
                       struct error *error);
