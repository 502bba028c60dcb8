/* The sandbox that a request means, with all that an op needs in order to act on it. */
#pragma once

#include "daemon/driver/driver.h"
#include "daemon/ops/op.h"
#include "daemon/sandbox/record.h"

struct target {
    struct call *call;
    const struct profile *profile;
    char *profile_dir;
    struct project *project; /* NULL unless it is a project's sandbox */
    struct settings settings;
    char *name;
    char *workspace;
    struct sandbox *sandbox; /* its place in the inventory; this request is first in its queue */
    const struct record *record; /* NULL until the sandbox exists */
    char *dir;
    char *journal;
    const struct driver *driver;
    struct instance instance;
    struct plan plan;
    char *attach_dir; /* where a command starts in the guest */
};

/* Resolves the request's agent, name and options, waits for its turn in that sandbox's queue, and
 * makes the plan. Creates nothing. Close the target even after a failure. */
bool target_open(struct target *target, struct call *call, struct error *error);

/* Finds only the name, and waits for nothing. If no sandbox has the usual name, that of the project
 * around the request's directory is meant. */
bool target_name_existing(struct target *target, struct call *call, struct error *error);

/* As target_open, for the sandbox that target_name_existing finds; ERROR_NOT_FOUND if there is
 * none. The plan is the remembered one. */
bool target_open_existing(struct target *target, struct call *call, struct error *error);

enum target_ending {
    TARGET_TO_STOP,
    TARGET_TO_REMOVE,
};

/* For ending a sandbox, which must work even if its profile is gone or its record is damaged: the
 * target has no driver and may have no profile, and its plan has only a name, a workspace and a
 * project. `name` is the sandbox's, or NULL for the one that the request means. Leaves `record`
 * NULL if there is none. */
bool target_open_to_end(struct target *target, struct call *call, const char *name,
                        enum target_ending ending, struct error *error);

/* Lets the sandbox's next request go ahead. The target's fields stay valid, so long work in the
 * guest can go on without holding up the queue. */
void target_yield(struct target *target);

#define AUTO_TARGET CLEANUP(target_close)
void target_close(struct target *target);

/* The runtime that last started an existing sandbox, which need not be the plan's. */
const struct driver *target_last_driver(const struct target *target, struct instance *instance,
                                        struct error *error);

bool target_status(const struct target *target, struct instance_status *status,
                   struct error *error);
bool target_is_running(const struct target *target, bool *running, struct error *error);

/* Replaces the sandbox's record, and takes a reference of its own to the new one. */
bool target_store(struct target *target, const struct record *record, struct error *error);

/* Changes one remembered setting and makes the plan again, so that the next command neither
 * restarts the sandbox nor undoes the change. The caller then tells the running sandbox. */
bool target_amend(struct target *target, enum setting_id id, const struct json *value,
                  struct error *error);

/* The settings of a request that is about no sandbox. `profile` may be NULL. */
bool target_settings(const struct call *call, const struct profile *profile,
                     struct settings *settings, struct error *error);
