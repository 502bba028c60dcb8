/* What brig-shim and the builtin driver agree on.
 *
 *     brig-shim run         reads a boot request from stdin, a socket; detaches; and replies there
 *                           once commands can run. SIGTERM stops the sandbox.
 *     brig-shim probe       prints the limits that it could enforce: {memory, cpu, pids}
 *     brig-shim tidy DIR    finishes the stop of a shim that was killed
 *
 * The first two take SHIM_DELEGATED when they are started in a cgroup that is theirs to manage.
 * The request's members are those that boot.c reads. */
#pragma once

/* Of the boot request, the status figures and the control requests. A shim outlives an upgrade, so
 * the status file's locks and SIGTERM must never change: with them any brigd can stop any shim. */
enum {
    SHIM_VERSION = 1
};

#define SHIM_DELEGATED "delegated"

/* In a sandbox's directory. */
#define SHIM_ATTACH_SOCKET "attach.sock"
#define SHIM_CONTROL_SOCKET "control.sock"
#define SHIM_LOG "shim.log"
#define SHIM_LAYERS "layers"        /* a writable layer for each image that the sandbox has had */
#define SHIM_LAYER "layer"          /* a link to the present one */
#define SHIM_LAYER_FILES "upper"    /* in a layer */
#define SHIM_BOOT_LAYER "furniture" /* existing sandboxes have it under this name */
#define SHIM_SHARES "shares"   /* there until what the guest's root left has been handed back */
#define SHIM_CGROUPS "cgroups" /* there until they have been removed */
#define SHIM_UNSAVED \
    "unsaved" /* why files of volumes were lost at a stop, until the user is told */
