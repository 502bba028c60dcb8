/* A directory's entries with their types, and the relative paths that a walk builds from them. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

#include <sys/types.h>

/* How far below its root a walk goes. */
enum {
    WALK_DEPTH_MAX = 200
};

struct entry {
    char *name;
    mode_t type; /* S_IFREG, S_IFDIR, S_IFLNK or another */
    ino_t inode;
};

struct entries {
    struct entry *items;
    size_t count;
};

#define AUTO_ENTRIES CLEANUP(entries_clear)

/* In the directory's own order. `path` is for messages. */
bool entries_read(struct entries *entries, int dir_fd, const char *path, struct error *error);
void entries_clear(struct entries *entries);

/* Opens a subdirectory without following a link. -1, with errno, on failure. */
int entries_open_dir(int dir_fd, const char *name);

/* The type of an entry itself; 0 when there is none. */
mode_t entries_type(int dir_fd, const char *name);

/* Relative paths, where "" is the root. Each returns a new string. */
char *relative_join(const char *dir, const char *name);
char *relative_parent(const char *path);

/* Whether `path` is `dir` or lies below it. */
bool relative_within(const char *path, const char *dir);

/* ERROR_LIMIT for a path that is too deep to walk into. */
bool relative_check_depth(const char *path, struct error *error);

/* In a sorted list: the place of the first string that is not less than `text`, and whether that
 * is `text` itself. sorted_add keeps the order and returns whether the string was new. */
size_t sorted_place(const struct strlist *list, const char *text);
bool sorted_has(const struct strlist *list, const char *text);
bool sorted_add(struct strlist *list, const char *text);

/* Whether a sorted list has a path below `dir`. */
bool sorted_has_below(const struct strlist *list, const char *dir);
