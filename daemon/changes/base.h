/* A review's base: for each file, what the host and the copy last had in common. A file that
 * differs from it in the copy is the guest's change, and one that differs on the host is the
 * user's. */
#pragma once

#include "daemon/lib/content.h"

struct base_entry {
    char *path;
    struct content content;  /* absent in an entry that is to be dropped */
    struct file_stamp stamp; /* of the copy's file when it held that content; zero if unknown */
};

struct base {
    struct base_entry *entries;
    size_t count;
    size_t sorted_count; /* only these are found; the rest were added since base_sort */
    bool is_changed;
};

void base_clear(struct base *base);

struct base_entry *base_find(const struct base *base, const char *path);
bool base_has_below(const struct base *base, const char *dir);

/* Sets a path's content and forgets its stamp. The entry lasts until the next is added. */
struct base_entry *base_set(struct base *base, const char *path, const struct content *content);

void base_sort(struct base *base);

bool base_parse(struct base *base, const struct buffer *bytes, struct error *error);
bool base_load(struct base *base, const char *path, struct error *error);

/* Does nothing unless it has changed. */
bool base_save(struct base *base, const char *path, enum file_durability durability,
               struct error *error);
