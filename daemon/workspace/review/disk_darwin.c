#include "daemon/workspace/review/disk.h"

#include <fcntl.h>
#include <unistd.h>

/* macOS clones a file only as it creates one. */
bool disk_clone(int from_fd, int to_fd)
{
    (void)from_fd;
    (void)to_fd;
    return false;
}

bool disk_flush(int fd)
{
    sync();
    return fcntl(fd, F_FULLFSYNC) == 0;
}
