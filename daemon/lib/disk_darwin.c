#include "daemon/lib/disk.h"

#include <fcntl.h>
#include <sys/acl.h>
#include <unistd.h>

/* macOS clones a file only as it creates one. */
bool disk_clone(int from_fd, int to_fd)
{
    (void)from_fd;
    (void)to_fd;
    return false;
}

bool disk_passes_acl_on(int dir_fd)
{
    acl_t list = acl_get_fd_np(dir_fd, ACL_TYPE_EXTENDED);
    if (!list)
        return false;
    acl_free(list);
    return true;
}

bool disk_flush(int fd)
{
    sync();
    return fcntl(fd, F_FULLFSYNC) == 0;
}
