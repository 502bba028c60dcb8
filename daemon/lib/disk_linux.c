#include "daemon/lib/disk.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

bool disk_clone(int from_fd, int to_fd)
{
    return ioctl(to_fd, FICLONE, from_fd) == 0;
}

bool disk_passes_acl_on(int dir_fd)
{
    return fgetxattr(dir_fd, "system.posix_acl_default", NULL, 0) > 0;
}

bool disk_flush(int fd)
{
    return syncfs(fd) == 0;
}
