/* For a fuzzer whose code under test reads or writes files. */
#pragma once

#include "common/file.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A new, empty directory, as a new string. */
static inline char *scratch_make(void)
{
    char *dir = text_printf("%s/brig-fuzz-XXXXXX", access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
    if (!mkdtemp(dir))
        abort();
    return dir;
}

static inline void scratch_remove(char **dir)
{
    AUTO_ERROR struct error error = {0};
    if (!file_remove_tree(AT_FDCWD, *dir, &error))
        abort();
    memory_release(dir);
}

#define AUTO_SCRATCH_DIR CLEANUP(scratch_remove)
