/* From a profile, a project and a --name to a sandbox's name and workspace. All of it is pure. */
#pragma once

#include "daemon/config/settings.h"

#define SANDBOX_PREFIX "brig-"

/* What tells one sandbox from another. */
struct identity {
    const char *profile;
    const char *project_suffix; /* NULL without a project */
    const char *name;           /* as typed; NULL without one */
};

/* A new string that is safe in a path and a host name. Names that differ by more than letter case
 * have different slugs. */
char *naming_slug(const char *name);

char *naming_sandbox(const struct identity *identity, const struct settings *settings,
                     struct error *error);

/* Absolute, with links resolved. */
char *naming_workspace(const struct identity *identity, const struct settings *settings,
                       const char *home, struct error *error);
