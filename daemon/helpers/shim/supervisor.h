/* The supervisor: a child of the shim's, and the first process of a process namespace in which the
 * container or the VM runs. When it dies the kernel kills all of that, frozen or not, and it dies
 * with the shim. It is outside the guest's user namespace and cgroups, and runs the mode guard.
 *
 * It is a fork of the shim. It forks with _Fork, since libuv's handler would close descriptors by
 * numbers that are no longer libuv's. */
#pragma once

#include "daemon/helpers/shim/cgroups.h"

#include <sys/types.h>

/* Where the stage is for `launch`: over a directory that hides the host's sockets too. */
#define SUPERVISOR_STAGE "/run"

/* In the stage: a sysfs that shows the sandbox's network, if the host allows one. */
#define SUPERVISOR_SYSFS "sys"

struct supervisor_spec {
    const struct boot *boot;
    const struct cgroups *cgroups;
    const char *host_name;
    unsigned user; /* the guest's id for the invoking user */
    int network_fd, status_fd;

    /* Starts the guest, from a process that has joined the sandbox's cgroups and the guest's user
     * namespace, with every capability there. The channel is GUEST_CHANNEL_FD, and stdout and
     * stderr are the console. */
    bool (*launch)(const struct supervisor_spec *spec, struct error *error);
};

struct supervisor {
    pid_t pid; /* 0 when there is none */
    int orders_fd;
    int console_fd; /* non-blocking: what the runtime or the VM's kernel says */
};

/* Returns the shim's end of the guest's channel. A later failure ends the channel, and is explained
 * on the console. */
int supervisor_start(struct supervisor *supervisor, const struct supervisor_spec *spec,
                     struct error *error);

/* Sends a signal to every process in the namespace. */
bool supervisor_signal_all(const struct supervisor *supervisor, int number, struct error *error);

/* Returns when all of them have gone. */
void supervisor_end(struct supervisor *supervisor);
