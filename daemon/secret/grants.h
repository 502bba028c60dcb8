/* The inside of `struct credentials`, for the files that make, deliver and report them. */
#pragma once

#include "daemon/secret/credentials.h"
#include "daemon/secret/lookup.h"
#include "daemon/secret/variables.h"

enum grant_kind {
    GRANT_VARIABLE,
    GRANT_BROKERED,
    GRANT_FILE,
    GRANT_HOST_FILE,
};

/* One thing that the sandbox is given. All of it is borrowed, from the request or the credentials.
 */
struct grant {
    enum grant_kind kind;
    const char *name; /* a variable's, or a file's path */
    const char *ref;  /* the one that resolved; NULL for a literal */
    const char *value;
    const struct secret *secret; /* NULL unless the value is a stored one */
    const struct strlist *hosts;
    int64_t mode;
};

struct credentials {
    struct credential_request request;
    enum credential_occasion occasion;
    struct store store;
    struct variables variables;
    struct secret_list host_files; /* one for each of the profile's, named after its source */
    struct strlist referenced;     /* the variables that those refer to */
    struct strlist project_env;    /* and what the project's .env gives for them */
    struct lookup lookup;
    bool asked_store; /* the lookup is new, not remembered */
    struct grant *grants;
    size_t grant_count;
    struct strlist missing; /* the secrets that were needed and not found */
};

/* Decides again what is given, if a store has changed since it was asked. */
bool grants_refresh(struct credentials *credentials, bool *has_changed, struct error *error);

bool grant_has_expired(const struct grant *grant);

/* Both fail when a required secret is missing. The second also warns of whatever the occasion calls
 * for. */
bool grants_check_required(const struct credentials *credentials, struct error *error);
bool grants_check(const struct credentials *credentials, struct error *error);

#define WARN(credentials, ...) \
    progress_say((credentials)->request.call->progress, PROGRESS_WARNING, __VA_ARGS__)
