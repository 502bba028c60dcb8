/* How podman, docker and nerdctl differ. */
#pragma once

#include "daemon/driver/external/runtime_cli.h"

struct dialect {
    struct cli_kind cli;

    const char *const *run_flags;     /* may be NULL */
    const char *const *network_flags; /* for `network create`; may be NULL */
    const char *const *image_query;   /* with a name after it, prints that image's id */
    const char *tmpfs_options;
    const char *default_runtime; /* containerd's; NULL for the engine's own */

    bool uses_containerd;
    bool annotates;    /* `run` has --annotation */
    bool maps_user;    /* when rootless, it can show the user as any id in the guest */
    bool lists_execs;  /* `inspect` has ExecIDs */
    bool reads_csv;    /* the value of --mount is a line of CSV, and not just split at commas */
    bool hides_status; /* its `exec` turns every failure into 1 */
};

/* `name` is one of the three. */
const struct dialect *dialect_find(const char *name);
