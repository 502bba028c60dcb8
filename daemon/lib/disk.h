/* What a copy asks of a filesystem that differs between systems. */
#pragma once

#include <stdbool.h>

/* Gives an empty file the contents of another, without moving either's offset. False if it cannot,
 * and then nothing has changed. */
bool disk_clone(int from_fd, int to_fd);

/* Whether a directory may give an access list to the files that are made in it. */
bool disk_passes_acl_on(int dir_fd);

/* Waits until all that was written to the filesystem of `fd` is on the disk. */
bool disk_flush(int fd);
