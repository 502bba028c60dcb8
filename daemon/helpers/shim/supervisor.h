/* The shim's hold on brig-supervisor; see daemon/lib/contract/supervisor.h. */
#pragma once

#include "daemon/helpers/shim/cgroups.h"

#include <sys/types.h>

struct supervisor {
    pid_t pid; /* 0 when there is none */
    int orders_fd;
    unsigned signals_pending;
    int channel_fd; /* the shim's end, for the caller to take over */
    int console_fd; /* non-blocking: what the runtime or the VM's kernel says */
};

/* Call it in the shim's namespaces, while the shim makes files under its own ids: otherwise the
 * kernel passes on no capability. */
bool supervisor_start(struct supervisor *supervisor, struct error *error);

/* These two launch the guest, in this order. The first is for when all is mounted, and `user` is
 * the guest's id for the invoking user. If the launch fails, the channel ends and the console says
 * why. */
bool supervisor_prepare(const struct supervisor *supervisor, const struct boot *boot,
                        const struct cgroups *cgroups, const char *host_name, unsigned user,
                        struct error *error);
bool supervisor_launch(const struct supervisor *supervisor, int network_fd, struct error *error);

/* Has a signal sent to every process in the namespace; and tells whether all such have been. */
bool supervisor_signal_all(struct supervisor *supervisor, int number, struct error *error);
bool supervisor_has_signalled(struct supervisor *supervisor);

/* Returns when all of them have gone. */
void supervisor_end(struct supervisor *supervisor);
