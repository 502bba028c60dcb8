/* Gathers a request's settings from each place that can set one. */
#pragma once

#include "daemon/config/settings.h"
#include "daemon/ops/op.h"

struct profile;
struct project;

enum source_selection {
    SOURCES_ALL,
    SOURCES_BUT_CHOICES, /* no flag or variable sets what a sandbox remembers */
};

/* What decides which sandbox a request means: the profile, variables, flags, the user's file and,
 * unless `project` is NULL, the project, which is found here if it is not known yet. `profile` may
 * be NULL; `profile_name` then still selects variables, and may be NULL too. `settings` must be
 * zeroed. */
bool sources_gather(const struct call *call, const struct profile *profile,
                    const char *profile_name, const char *profile_dir,
                    enum source_selection selection, struct settings *settings,
                    struct project **project, struct error *error);

/* Warns of variables that look like settings and are not, since one may be meant to tighten. */
void sources_warn_unread(const struct call *call, const struct profile *profile);

/* Adds what the sandbox remembers, which may be NULL, and settles the runtime. */
bool sources_complete(const struct call *call, const struct json *remembered,
                      struct settings *settings, struct error *error);
