/* The variables that one command is to be given: the profile's bindings, as the caller's settings
 * and environment change and expand them. */
#pragma once

#include "daemon/config/profile.h"
#include "daemon/config/settings.h"

/* How a ref to the project's .env starts. A profile cannot write one. */
#define REF_DOTENV "dotenv."

enum {
    VARIABLES_MAX = 1024
};

struct variable {
    char *name;
    struct strlist refs;
    const char *literal; /* for when no ref resolves; borrowed from the profile */
    struct strlist hosts;
    const char *needs; /* the secret without which it is not bound; borrowed, and may be NULL */
    bool denied;
};

struct variables {
    struct variable *items;
    size_t count;
};

/* `referenced` are the variables that the profile's host files refer to. */
bool variables_make(struct variables *variables, const struct profile *profile,
                    const struct settings *settings, const struct strlist *env,
                    const struct strlist *referenced, struct error *error);
void variables_clear(struct variables *variables);

/* The length of the scheme of a value such as op://vault/item, which a secret manager should have
 * replaced; otherwise 0. A web address is not such a reference. */
size_t variables_reference_scheme(const char *value);
