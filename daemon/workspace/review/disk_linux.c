#include "daemon/workspace/review/disk.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool disk_clone(int from_fd, int to_fd)
{
    return ioctl(to_fd, FICLONE, from_fd) == 0;
}

bool disk_flush(int fd)
{
    return syncfs(fd) == 0;
}
