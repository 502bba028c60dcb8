/* What the guest sees of the host beyond its workspace. The plan holds directories and patterns;
 * which files they match is found at each boot. */
#pragma once

#include "common/json.h"

struct project;
struct settings;

struct view_mount {
    char *path; /* the same on the host and in the guest */
    bool read_only;
};

struct view_plan {
    char *project;             /* its root, the same on the host and in the guest; or NULL */
    bool review;               /* the guest gets a private copy of it */
    bool shares_caches;        /* package caches in the home are shared with other projects */
    struct view_mount *mounts; /* from --mount */
    size_t mount_count;
    struct strlist excludes; /* the user's patterns for further files to hide */
    struct strlist exposed;  /* absolute paths that are neither hidden nor protected */
};

/* `project` may be NULL. A relative --expose starts at the project, or else at the workspace; a
 * relative --mount starts at `cwd`. `home` is the user's. */
bool view_plan_make(struct view_plan *plan, const struct project *project,
                    const struct settings *settings, const char *workspace, const char *cwd,
                    const char *home, struct error *error);

/* Members: project, review, sharesCaches, mounts[{path,readOnly}], excludes, exposed. */
struct json *view_plan_to_json(const struct view_plan *plan);

/* Whether the guest has `dir`, a resolved host path, at that same path. */
bool view_plan_shows(const struct view_plan *plan, const char *dir);

/* The envelope's PROJECT row, as a new string; NULL when there is no project and no mount. */
char *view_plan_describe(const struct view_plan *plan);

void view_plan_clear(struct view_plan *plan);
