/* A boot request, parsed. Its `const` pointers borrow from the request. */
#pragma once

#include "daemon/plan/plan.h"

struct boot {
    const char *dir, *state_dir;
    const char *journal;       /* may be NULL */
    const char *guest_program; /* brig-guest */
    const char *ca_bundle;     /* the host's; may be NULL */
    int64_t ready_timeout_ms;
    const struct json *network; /* from net_boot_make */

    struct plan plan;
    unsigned root_id; /* the shim's id for the guest's root */

    struct strlist layers, image_env;
    const char *image_user; /* may be NULL */

    struct strlist runtimes; /* for a container: the OCI runtimes to try, in order */

    /* For a VM; otherwise `qemu` is NULL. */
    const char *qemu, *virtiofsd;
    const char *assets; /* the directory of the kernel and its modules */

    int64_t counter_khz; /* from vm_host_counter_khz */
};

bool boot_parse(struct boot *boot, const struct json *request, struct error *error);
