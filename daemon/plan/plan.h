/* The plan: all that a sandbox is given, by name and never by secret value. It is made once for
 * each request and not changed. `info` prints it, `ensure` carries it out, a receipt records it,
 * and a driver sees nothing else. */
#pragma once

#include "common/json.h"
#include "daemon/config/profile.h"
#include "daemon/plan/bridge_plan.h"
#include "daemon/plan/credential_plan.h"
#include "daemon/plan/net_plan.h"
#include "daemon/plan/view_plan.h"

enum isolation {
    ISOLATION_CONTAINER,
    ISOLATION_VM,
};

/* How the sandbox is run. Absent choices are NULL. */
struct runtime_plan {
    const char *name;
    const char *program;
    const char *pull;
    const char *containerd_runtime;
    const char *hypervisor;
    const char *gateway_socket;
    const char *rootfs_type;
    const char *boot_assets;
    const char *boot_assets_ref;
    const char *window_title; /* set for a graphical profile */
    bool generic_boot;
    bool env_in_argv;
    int64_t ready_timeout_ms;
};

/* Its `const` pointers borrow from the profile and the settings that it was made from. */
struct plan {
    const char *sandbox; /* such as "brig-claude-code-refactor"; also its host name */
    const char *profile;
    struct runtime_plan runtime;

    enum isolation isolation;
    bool emulated;              /* a VM without hardware virtualisation */
    const char *isolation_note; /* why this level; may be NULL */
    struct strlist unenforced;  /* defaults that this host or runtime cannot enforce, as phrases */

    const char *image; /* a reference as given; NULL when the profile's recipe builds it */
    int64_t memory_mb;
    int64_t cpus;
    int64_t pids_max;

    const char *workspace;  /* on the host; NULL in an image build, which has none */
    const char *guest_home; /* where the guest sees it */
    bool run_as_root;       /* otherwise as uid 1000, named after its home */
    bool sudo;
    bool docker;                  /* it has a container engine of its own */
    const struct volume *volumes; /* relative to the guest's home */
    size_t volume_count;

    struct view_plan view; /* the project, further mounts, and what is hidden or read-only */
    struct net_plan network;
    struct credential_plan credentials;
    struct bridge_plan bridge;
};

struct plan_sources {
    const struct profile *profile;
    const struct settings *settings;
    const struct project *project; /* may be NULL, like `cwd` */
    const char *cwd;
    const char *sandbox;
    const char *workspace;
    const char *home;
    int64_t host_cpus;
};

/* Pure. A driver's `fit` completes the plan. Clear it even after a failure. */
bool plan_make(struct plan *plan, const struct plan_sources *sources, struct error *error);

/* All that only a restart can change.
 * Members: sandbox, profile, runtime{name,…}, isolation ("container" or "vm"), emulated, image,
 * memoryMb, cpus, pidsMax, workspace, guestHome, runAsRoot, sudo, volumes[{kind,path,sizeBytes,
 * file}], and view, network, credentials and bridge as their own modules write them. */
struct json *plan_to_json(const struct plan *plan);

void plan_clear(struct plan *plan);
