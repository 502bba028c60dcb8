/* The sandbox that a request means, and that request's turn at it. Nothing below this folder sees
 * it: an area is given the plan, or less. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/config/profile.h"
#include "daemon/config/project.h"
#include "daemon/sandbox/record.h"
#include "daemon/sandbox/services.h"

struct sandbox {
    struct call *call;
    struct services *services;

    /* Which it is: see selection.h. */
    char *name;
    char *agent;             /* the name of its profile */
    char *label;             /* its --name, as typed; or NULL */
    struct project *project; /* NULL unless it is a project's sandbox */
    bool is_implied;         /* it is the surrounding project's, which the request did not name */
    const struct profile *profile;
    char *profile_dir;
    struct settings settings;

    /* From when the request is first in its queue. */
    struct inventory_slot *turn;
    const struct record *record; /* NULL until the sandbox exists */
    char *dir;
    char *journal;

    /* What is planned for it. */
    struct sandbox_handle handle;
    struct plan plan;
    char *start_dir; /* where a command starts in the guest */
};

#define AUTO_SANDBOX CLEANUP(sandbox_close)

/* Each of these selects the request's sandbox and waits for its turn. None creates anything. Close
 * the sandbox even after a failure. */

/* Plans as the request asks. */
bool sandbox_open(struct sandbox *sandbox, struct call *call, struct error *error);
/* ERROR_NOT_FOUND if there is none. The plan is made from what it remembers, and from no choice of
 * the request's. */
bool sandbox_open_existing(struct sandbox *sandbox, struct call *call, struct error *error);
/* The same, for a request that only a project's sandbox can serve. */
bool sandbox_open_project(struct sandbox *sandbox, struct call *call, struct error *error);
/* Makes no plan, so it works even if the profile is gone or the record is damaged. `name` is the
 * sandbox's, or NULL for the one that the request means. Leaves `record` NULL if there is none. */
bool sandbox_open_recorded(struct sandbox *sandbox, struct call *call, const char *name,
                           struct error *error);

/* Lets the sandbox's next request go ahead. The fields stay valid, so long work in the guest can go
 * on without holding up the queue. */
void sandbox_yield(struct sandbox *sandbox);
void sandbox_close(struct sandbox *sandbox);

/* Makes the plan again, as for a sandbox that remembers `choices`. It stores nothing. */
bool sandbox_replan(struct sandbox *sandbox, const struct json *choices, struct error *error);

/* Replaces the sandbox's record, and takes a reference of its own to the new one. */
bool sandbox_store(struct sandbox *sandbox, const struct record *record, struct error *error);

/* The handle for the runtime that last started a sandbox, which need not be the plan's. It borrows
 * from the call and the record. */
bool sandbox_recorded_handle(const struct sandbox *sandbox, struct sandbox_handle *handle,
                             struct error *error);
bool sandbox_status(const struct sandbox *sandbox, struct sandbox_status *status,
                    struct error *error);
bool sandbox_is_running(const struct sandbox *sandbox, bool *running, struct error *error);

/* Fills zeroed settings for a request that is about no sandbox. `profile` may be NULL. */
bool sandbox_settings(const struct call *call, const struct profile *profile,
                      struct settings *settings, struct error *error);
