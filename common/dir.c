#include "common/dir.h"

#include "common/fd.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>

DIR *dir_open(int dir_fd, const char *path, int flags)
{
    int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir)
        fd_close(&fd);
    return dir;
}

void dir_close(DIR **dir)
{
    if (*dir)
        closedir(STEAL(*dir));
}

const struct dirent *dir_next(DIR *dir)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(dir);
        if (!entry || (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..")))
            return entry;
    }
}
