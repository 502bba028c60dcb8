/* What brigd remembers of a sandbox until it is removed: sandbox.json in its directory. A record
 * does not change once it is made. */
#pragma once

#include "daemon/plan/plan.h"

#include <stdatomic.h>

enum record_health {
    RECORD_SOUND,
    RECORD_DAMAGED, /* its file is lost or unreadable, and with it the choices */
    RECORD_TOO_NEW, /* a later brig wrote it */
};

/* Absent text is NULL. A record that is not sound has nothing else. */
struct record {
    enum record_health health;
    const char *agent;
    const char *name; /* as typed */
    const char *project;
    const char *workspace;
    const char *runtime;
    const char *program;        /* the runtime's, at the last start */
    const char *directories;    /* tells whether the workspace or the project has been replaced */
    const struct json *choices; /* the settings that the user asked for */
    const struct plan *plan;    /* of the last start; NULL before the first */
    bool is_unsettled; /* the running sandbox may not have been told of a change to `plan` */

    struct json *document; /* without the plan, which takes far less memory once it is parsed */
    struct plan parsed_plan;
    atomic_uint references;
};

/* Copies the fields. Both return a record with one reference. */
const struct record *record_new(const struct record *fields);
const struct record *record_load(const char *dir);

bool record_save(const struct record *record, const char *dir, struct error *error);

/* Both accept NULL. */
const struct record *record_retain(const struct record *record);
void record_release(const struct record *record);

#define AUTO_RECORD CLEANUP(record_release_variable)
void record_release_variable(const struct record **variable);
