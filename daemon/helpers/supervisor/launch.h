/* What the shim has the supervisor launch, parsed. Its `const` pointers borrow from the order. */
#pragma once

#include "common/json.h"
#include "daemon/lib/contract/supervisor.h"

/* Where the supervisor mounts the stage: over a directory that hides the host's sockets too. */
#define LAUNCH_STAGE "/run"

/* A sysfs that shows the sandbox's network, if the host allows one. */
#define LAUNCH_SYSFS LAUNCH_STAGE "/sys"

struct launch {
    const char *dir; /* the sandbox's */
    const char *host_name;
    unsigned user;               /* the guest's id for the invoking user */
    struct strlist cgroup_files; /* a process joins the sandbox's cgroups by writing to these */

    struct strlist runtimes; /* for a container: the OCI runtimes to try, in order */

    /* For a VM; otherwise `qemu` is NULL. */
    const char *qemu, *virtiofsd;
    bool emulated;
    int64_t memory_mb, cpus;
    int64_t counter_khz; /* from vm_host_counter_khz */
};

bool launch_parse(struct launch *launch, const struct json *order, struct error *error);
