/* Files below a directory that a guest can write.
 *
 * Every path is plain (see path_is_plain) and is walked from `root_fd` without following a symbolic
 * link. A link, FIFO or device in the way is ERROR_REFUSED and is named; nothing blocks. */
#pragma once

#include "common/file.h"

/* Opens a directory; "" is the root itself. With `create`, missing ones are made with mode 0755. */
int confined_open_dir(int root_fd, const char *path, bool create, struct error *error);

/* Opens the directory that holds `path`, likewise. */
int confined_open_parent(int root_fd, const char *path, bool create, struct error *error);

/* Opens a regular file with open's `flags`. O_CREAT makes the missing parents too. */
int confined_open(int root_fd, const char *path, int flags, mode_t mode, struct error *error);

/* The status of the entry itself, whatever its type. */
bool confined_stat(int root_fd, const char *path, struct stat *status, struct error *error);

bool confined_read(int root_fd, const char *path, size_t limit, struct buffer *out,
                   struct error *error);

/* Replaces or makes a regular file in one step, with its missing parents. */
bool confined_replace(int root_fd, const char *path, const struct buffer *contents, mode_t mode,
                      struct error *error);
