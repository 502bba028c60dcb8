/* A sandbox's own cgroups, v1 or v2, made below whichever cgroup this user may manage. Where there
 * is none, there are no limits, and the plan has said so. */
#pragma once

#include "daemon/helpers/shim/boot.h"

enum controller {
    CONTROLLER_MEMORY,
    CONTROLLER_CPU,
    CONTROLLER_PIDS,
    CONTROLLER_FREEZER,
    CONTROLLER_COUNT
};

struct cgroups {
    bool unified;
    char *dirs[CONTROLLER_COUNT]; /* NULL for one that is out of reach; with v2 they are all one */
};

/* For a process that was started in a v2 cgroup of its own: readies that for children. */
void cgroups_accept_delegation(void);

/* An object that says, for each controller by name, whether cgroups_make would have it. */
struct json *cgroups_probe(void);

/* Makes them, with a container's limits; a VM is its own limit. They are noted in boot->dir. */
bool cgroups_make(struct cgroups *cgroups, const struct boot *boot, struct error *error);

/* Adds the files to which a process with one thread writes "0" in order to move in. */
void cgroups_list_join_files(const struct cgroups *cgroups, struct strlist *files);

bool cgroups_have_freezer(const struct cgroups *cgroups);

/* With a freezer: starts to freeze or thaws; and tells whether every process has stopped. */
bool cgroups_set_frozen(const struct cgroups *cgroups, bool frozen, struct error *error);
bool cgroups_are_frozen(const struct cgroups *cgroups);

/* Thaws and removes those noted in a sandbox's directory, whose processes have been killed. */
void cgroups_remove(const char *dir);
