/* What a runtime can do, as its driver declares it. Code outside the drivers asks for an ability,
 * and never for a runtime by name. */
#pragma once

#include <stdbool.h>

/* In the order of ability_names. */
enum ability {
    CAN_VM = 1 << 0, /* the sandbox has a kernel of its own */
    CAN_WINDOW = 1 << 1,
    CAN_CHOOSE_ROOTFS = 1 << 2,
    CAN_PULL = 1 << 3, /* it gets images from registries by itself */
    CAN_LIMIT_MEMORY = 1 << 4,
    CAN_LIMIT_CPUS = 1 << 5,
    CAN_LIMIT_PIDS = 1 << 6,
    CAN_SEPARATE = 1 << 7, /* keep one sandbox's network from another's */
    CAN_NAME_PEERS = 1 << 8,
    CAN_PUBLISH = 1 << 9,
    CAN_FILTER_NETWORK = 1 << 10, /* carry, judge and log each connection */
    CAN_BROKER = 1 << 11,         /* keep credentials out of the guest */
    CAN_BRIDGE = 1 << 12,         /* offer the SSH agent and MCP servers */
    CAN_DOCKER = 1 << 13,
    CAN_AVOID_ROOT = 1 << 14,   /* run the agent as an ordinary user */
    CAN_LOCK_ROOT = 1 << 15,    /* and keep it so */
    CAN_CONFINE_ROOT = 1 << 16, /* keep the guest from making a setuid-root file on the host */
    CAN_MASK = 1 << 17,         /* hide a file from the guest's root too */
    CAN_WATCH_FILES = 1 << 18,  /* and one that the host changes later */
    CAN_OVERLAY = 1 << 19,      /* show a directory through a layer for the guest's changes */
    CAN_FREEZE = 1 << 20,
    CAN_PERSIST = 1 << 21,
    CAN_PASS_STATUS = 1 << 22,
    CAN_FILTER_TERMINAL = 1 << 23,

    CAN_LIMIT_ALL = CAN_LIMIT_MEMORY | CAN_LIMIT_CPUS | CAN_LIMIT_PIDS,
};

/* NULL-terminated. */
extern const char *const ability_names[];

/* What a driver offers one sandbox on this host. Its strings are borrowed. */
struct runtime_offer {
    const char *name;
    unsigned abilities;
    unsigned best_effort; /* those that it lacks here and that are only named, even when chosen */
    bool emulated;

    /* Each of these may be NULL. */
    const char *note; /* why this isolation level */
    const char *program;
    const char *containerd_runtime; /* these two start as the settings have them */
    const char *hypervisor;
};
