/* The view as a flat list of bind mounts, for runtimes that have no shim of ours. It is a snapshot:
 * a file that the host replaces or creates later is neither hidden nor protected. */
#pragma once

#include "common/error.h"

enum view_bind_kind {
    VIEW_SHARE,   /* the project or its private copy, a git directory, a --mount or a cache */
    VIEW_PIN,     /* a directory bound on itself, so that it cannot be swapped */
    VIEW_PROTECT, /* an entry bound on itself, or a git config's copy without credentials */
    VIEW_HIDE,    /* it has no source: mount an empty file or directory */
};

struct view_bind {
    enum view_bind_kind kind;
    char *source; /* on the host, with no link in it when it was listed */
    char *target; /* in the guest */
    bool read_only;
    bool directory;
};

struct view_binds {
    struct view_bind *items; /* parents first; the workspace itself is not among them */
    size_t count;
};

/* Call it at each start, after view_prepare. */
bool view_list_mounts(const char *sandbox_dir, struct view_binds *binds, struct error *error);

void view_binds_clear(struct view_binds *binds);
