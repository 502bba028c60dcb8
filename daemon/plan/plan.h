/* The plan: all that a sandbox is given, by name and never by secret value. It is made once for
 * each request, by plan_make, and nothing changes it. `info` prints it, `ensure` carries it out, a
 * receipt records it, and the shim reads it back.
 *
 * A plan owns all that it points to, and absent text is NULL. Each member has a row in fields.c. */
#pragma once

#include "common/json.h"
#include "daemon/lib/volume.h"
#include "daemon/plan/ability.h"

enum isolation {
    ISOLATION_CONTAINER,
    ISOLATION_VM,
};

/* How the sandbox is run. */
struct runtime_plan {
    const char *name;
    const char *program;
    unsigned abilities;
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
    int64_t ready_timeout_s;
};

/* From --mount. */
struct view_mount {
    const char *path; /* the same on the host and in the guest */
    bool read_only;
};

/* What the guest sees of the host beyond its workspace. The plan holds directories and patterns;
 * which files they match is found at each boot. */
struct view_plan {
    const char *project;   /* its root, the same on the host and in the guest */
    bool review;           /* the guest gets a private copy of it */
    bool shares_caches;    /* package caches in the home are shared with other projects */
    const char *cache_dir; /* where those lie on the host */
    struct view_mount *mounts;
    size_t mount_count;
    struct strlist excludes; /* the user's patterns for further files to hide */
    struct strlist exposed;  /* absolute paths that are neither hidden nor protected */
};

/* The strictest comes first in these two, so that it is what a plan has by omission. */
enum net_mode {
    NET_OFFLINE,
    NET_ISOLATED,
    NET_SHARED,
};

enum net_egress {
    EGRESS_LOCKED,
    EGRESS_STANDARD,
    EGRESS_OPEN,
};

/* Nothing here depends on the host or the caller. Every entry is checked and in canonical form. */
struct net_plan {
    enum net_mode mode;
    enum net_egress egress;
    struct strlist allow;       /* HOST[:PORT], *.DOMAIN[:PORT] or a CIDR */
    struct strlist deny;        /* likewise */
    struct strlist agent_hosts; /* the profile's provider and login hosts */
    struct strlist login_hosts; /* those whose links the guest may open on the host */
    struct strlist publish;     /* ADDRESS:HOSTPORT:GUESTPORT; an IPv6 address is in brackets */
    struct strlist host_ports;  /* in decimal */
};

struct secret_file {
    const char *secret;
    const char *path;
};

struct brokered_variable {
    const char *name;
    struct strlist hosts;
};

/* What a running sandbox may hold, and so what only a restart takes back. What the names resolve to
 * is decided again for each command. */
struct credential_plan {
    struct secret_file *files;
    size_t file_count;
    struct brokered_variable *brokered;
    size_t brokered_count;
};

/* The host's services that the guest may use. */
struct bridge_plan {
    bool ssh_agent;
    struct strlist mcp;
};

enum plan_mount_kind {
    PLAN_WORKSPACE,
    PLAN_MEMORY,    /* a tmpfs volume */
    PLAN_PERSISTED, /* an entry of the workspace that shows through such a volume */
    PLAN_PROJECT,
    PLAN_DIRECTORY, /* from --mount */
    PLAN_CACHE,
};

struct plan_mount {
    enum plan_mount_kind kind;
    const char *source; /* on the host; NULL for memory */
    const char *target; /* in the guest */
    bool read_only;
    bool is_file;
    int64_t size_bytes; /* of memory */
};

struct plan {
    const char *sandbox; /* such as "brig-claude-code-refactor"; also its host name */
    const char *profile;

    struct runtime_plan runtime;
    enum isolation isolation;
    bool emulated;              /* a VM without hardware virtualisation */
    const char *isolation_note; /* why this level */
    struct strlist unenforced;  /* defaults that this host or runtime cannot enforce, as phrases */

    const char *image; /* a reference as given; NULL when the profile's recipe builds it */
    int64_t memory_mb;
    int64_t cpus;
    int64_t pids_max;

    const char *workspace;  /* on the host; NULL in an image build, which has none */
    const char *guest_home; /* where the guest sees it */
    bool run_as_root;       /* otherwise as uid 1000, named after its home */
    bool sudo;
    bool docker; /* it has a container engine of its own */
    struct volume *volumes;
    size_t volume_count;

    struct view_plan view;
    struct net_plan network;
    struct credential_plan credentials;
    struct bridge_plan bridge;

    /* The layout, which follows from the members above. Parents come before their children. */
    struct plan_mount *mounts;
    size_t mount_count;
};

#define AUTO_PLAN CLEANUP(plan_clear)

void plan_clear(struct plan *plan);

struct json *plan_to_json(const struct plan *plan);
/* Fills a zeroed plan. An absent member is empty. Clear the plan even after a failure. */
bool plan_from_json(struct plan *plan, const struct json *json, struct error *error);
/* The same for the network's part alone. */
struct json *plan_network_to_json(const struct plan *plan);
bool plan_network_from_json(struct plan *plan, const struct json *json, struct error *error);

#define PLAN_WORD_FILES "files" /* for the view */

/* Appends a word for each part that differs in a way that takes a restart. */
void plan_compare(const struct plan *a, const struct plan *b, struct strlist *changes);
/* Fills a zeroed plan with `started`, but with the members of `wanted` that can change while a
 * sandbox runs. */
void plan_merge_live(struct plan *plan, const struct plan *started, const struct plan *wanted);

bool plan_can(const struct plan *plan, enum ability ability);
bool plan_has_bridge(const struct plan *plan);
