/* User namespaces, and how a guest's ids map to the host's.
 *
 * Images, writable layers and the shim share one map. Its ids 0 to 65535 come from a subordinate
 * range, except that IDS_USER is the invoking user. Root is never lent to a guest: its IDS_USER
 * comes from the range too, and root itself is IDS_HOST_ROOT, beyond any guest's reach. */
#pragma once

#include "common/error.h"

#include <stdint.h>
#include <sys/types.h>

enum {
    IDS_USER = 1000,
    IDS_NOBODY = 65534, /* also how an id that the map lacks appears */
    IDS_COUNT = 65536,
    IDS_HOST_ROOT = IDS_COUNT,
};

/* Checks, without changing anything, that this user has ranges and the programs that grant them. */
bool ids_check(struct error *error);

/* Moves this process, which must have one thread, into new user and mount namespaces with that map.
 * It keeps its ids on the host, and has every capability inside. */
bool ids_enter(struct error *error);

/* Takes `id` as every user and group id. Any id but 0 loses the capabilities at the next exec. */
bool ids_become(unsigned id, struct error *error);

/* From inside: a namespace below this one, with ids 0 to 65535 alone, in which `user` stands for
 * IDS_USER and IDS_USER for `user`. Returns its descriptor. */
int ids_new_guest_namespace(unsigned user, struct error *error);

/* For root, before ids_enter and in a mount namespace of its own: mounts a directory over itself
 * so that root's files there are IDS_USER's, and what IDS_USER makes is root's. */
bool ids_lend_directory(int dir_fd, struct error *error);
