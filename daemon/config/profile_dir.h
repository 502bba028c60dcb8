/* One profile directory, as it was last read. */
#pragma once

#include "common/file.h"
#include "daemon/config/profile.h"

enum {
    FOLDER_FILES_MAX = 1024
};

struct folder_entry {
    char *path;
    struct file_stamp stamp;
    char *name;                    /* for a broken file, the best guess */
    const struct profile *profile; /* NULL when the file is broken */
    char *problem;
};

/* Zero it and set `dir`. */
struct folder {
    char *dir;
    struct file_stamp stamp;
    struct folder_entry *entries;
    size_t count;
};

void folder_clear(struct folder *folder);

/* Reads what has changed. A missing directory is an empty one. */
bool folder_refresh(struct folder *folder, struct error *error);

/* The first file that claims a name, or NULL. */
const struct folder_entry *folder_find(const struct folder *folder, const char *name);

/* Fails when the file is broken, or another claims its name too. */
bool folder_check(const struct folder *folder, const struct folder_entry *entry,
                  struct error *error);
