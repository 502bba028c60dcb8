/* Gathers a request's settings from each place that can set one. */
#pragma once

#include "daemon/call/call.h"
#include "daemon/config/profile.h"
#include "daemon/config/project.h"
#include "daemon/config/settings.h"

struct sources {
    const struct call *call;
    struct file_cache *files;
    const char *profile_dir;
    const struct profile *profile; /* may be NULL */
    const char *profile_name;      /* selects variables, even without a profile; may be NULL */
    bool ignores_choices;          /* no flag or variable sets what a sandbox remembers */
};

/* Fills zeroed settings from the profile, variables, flags and the user's file. */
bool sources_gather(const struct sources *sources, struct settings *settings, struct error *error);

/* These follow, in this order. Both accept NULL for what they add. */
bool sources_add_project(const struct call *call, const struct project *project,
                         struct settings *settings, struct error *error);
bool sources_add_remembered(const struct call *call, const struct json *choices,
                            struct settings *settings, struct error *error);

/* Warns of variables that look like settings and are not, since one may be meant to tighten. */
void sources_warn_unread(const struct call *call, const struct profile *profile);
