/* A guest's chmod, read from its registers, its memory and its status in /proc. Pure. */
#pragma once

#include <limits.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Any of the calls, as fchmodat would have it. With an empty path, it is about `fd` itself. */
struct mode_call {
    int fd;
    uint64_t path_address;
    mode_t mode;
    char path[PATH_MAX];
};

struct mode_caller {
    uid_t user; /* as the filesystem sees it */
    gid_t group;
    uint32_t capabilities; /* the first 32 */
};

/* All but the path. */
struct mode_call mode_call_decode(const struct seccomp_data *data);

/* Checks `path`, into which `length` bytes have been read from `path_address`. Returns 0, or the
 * errno that the kernel would give. */
int mode_call_check_path(struct mode_call *call, ssize_t length);

/* From the text of /proc/PID/status. */
bool mode_call_parse_caller(const char *status, struct mode_caller *caller);
