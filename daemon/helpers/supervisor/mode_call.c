#include "daemon/helpers/supervisor/mode_call.h"

#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    FILESYSTEM_ID_FIELD = 3
};

struct mode_call mode_call_decode(const struct seccomp_data *data)
{
    if (data->nr == SYS_fchmod)
        return (struct mode_call){.fd = (int)data->args[0], .mode = data->args[1]};
    if (data->nr == SYS_fchmodat)
        return (struct mode_call){(int)data->args[0], data->args[1], data->args[2]};
    return (struct mode_call){AT_FDCWD, data->args[0], data->args[1]};
}

int mode_call_check_path(struct mode_call *call, ssize_t length)
{
    int64_t fd;

    if (length <= 0 || !memchr(call->path, '\0', length))
        return length == sizeof call->path ? ENAMETOOLONG : EFAULT;
    if (!call->path[0])
        return ENOENT;

    /* This is how libc does lchmod, and to us "self" would mean someone else. */
    const char *own_fd = text_after(call->path, "/proc/self/fd/");
    if (own_fd && text_to_int(own_fd, 0, INT_MAX, &fd))
        *call = (struct mode_call){.fd = (int)fd, .mode = call->mode};
    return 0;
}

/* A label starts with a line break, which the kernel escapes in the name that a process chooses. */
static bool get_field(const char *status, const char *label, int index, int base, uint32_t *value)
{
    char *next = strstr(status, label);

    if (!next)
        return false;
    for (next += strlen(label); index >= 0; index--) {
        const char *start = next;

        *value = (uint32_t)strtoull(start, &next, base);
        if (next == start)
            return false;
    }
    return true;
}

bool mode_call_parse_caller(const char *status, struct mode_caller *caller)
{
    return get_field(status, "\nUid:", FILESYSTEM_ID_FIELD, 10, &caller->user) &&
           get_field(status, "\nGid:", FILESYSTEM_ID_FIELD, 10, &caller->group) &&
           get_field(status, "\nCapEff:", 0, 16, &caller->capabilities);
}
