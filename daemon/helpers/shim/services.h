/* What brig-shim offers the network and the view. Everything here is for the loop's thread.
 *
 * The shim stays in the host's network and process namespaces, but has user and mount namespaces of
 * its own, with every capability in them. It can reach whatever the invoking user can, and the
 * files that it makes belong to the guest's user. The guest runs in a user namespace below that
 * one, so it has no power over what the shim has set up. */
#pragma once

#include "common/error.h"

#include <uv.h>

struct journal;

/* All of it is borrowed, and lasts as long as the shim. */
struct shim_services {
    uv_loop_t *loop;
    const char *sandbox;
    const char *dir; /* the instance's private directory */
    const char *state_dir;
    bool is_vm;
    struct journal *journal; /* NULL when none is kept */

    /* The guest's root directory. Whatever the shim mounts below it, at boot or later, appears in
     * the guest, and must be `nosuid`; see mounts.h and mode_guard.h. */
    int root_fd;

    struct shim *shim; /* for the calls below */
};

/* A non-blocking stream socket that leads to a TCP port on the guest's loopback, of either address
 * family. It can be used at once, and reads as ended if nothing listens there. */
int shim_connect_guest(struct shim *shim, int port, struct error *error);

/* Adds a PEM certificate to those that the guest trusts, at any time after net_new has returned. */
bool shim_add_authority(struct shim *shim, const char *pem, struct error *error);
