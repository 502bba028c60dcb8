/* The directories that inotify watches, by the number that it gave each. */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct watch {
    int number;
    void *owner;
    char *path;
    unsigned zone;
};

struct watches {
    int fd;
    void *by_number; /* a tree, for tsearch */
};

bool watches_init(struct watches *watches, struct error *error);

/* A directory that is watched already keeps its number, and takes the new details. */
bool watches_add(struct watches *watches, int dir_fd, uint32_t mask, void *owner, const char *path,
                 unsigned zone, struct error *error);

/* NULL for a number that is not known. */
const struct watch *watches_find(const struct watches *watches, int number);

void watches_forget(struct watches *watches, int number);
