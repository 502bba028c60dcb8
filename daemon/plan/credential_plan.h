/* Which credentials a sandbox may be given, by name. What they resolve to is decided again for each
 * command: see credentials.h. */
#pragma once

#include "daemon/config/profile.h"
#include "daemon/config/settings.h"

/* It borrows from the profile. A zeroed plan gives nothing, as for an image build. */
struct credential_plan {
    const struct binding *bindings;
    size_t binding_count;
    const struct credential_file *files;
    size_t file_count;
    bool has_broker; /* without one, a binding with hosts is an ordinary one */
};

/* Adds a phrase to `unenforced` when the runtime has no broker for the bindings that ask for it. */
void credential_plan_make(struct credential_plan *plan, const struct profile *profile,
                          const struct settings *settings, struct strlist *unenforced);

/* {files:[{secret,path}], brokered:[{name,hosts}]}: what a running sandbox holds, and so what only
 * a restart takes back. It does not depend on the caller's environment. */
struct json *credential_plan_to_json(const struct credential_plan *plan);

void credential_plan_clear(struct credential_plan *plan);
