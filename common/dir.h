/* Reads a directory one entry at a time. Like the C library's calls, these report through errno. */
#pragma once

#include "common/memory.h"

#include <dirent.h>

#define AUTO_DIR CLEANUP(dir_close)

/* `flags` is 0 or O_NOFOLLOW. NULL on failure. */
DIR *dir_open(int dir_fd, const char *path, int flags);
void dir_close(DIR **dir);

/* The next entry other than "." and "..". NULL at the end, where errno is 0, and on failure. */
const struct dirent *dir_next(DIR *dir);
