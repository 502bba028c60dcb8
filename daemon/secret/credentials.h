/* The credentials of one request: found first, so that a missing one fails before anything is made,
 * and handed to the sandbox once it runs. */
#pragma once

#include "daemon/config/profile.h"
#include "daemon/config/settings.h"
#include "daemon/lib/command.h"
#include "daemon/plan/plan.h"
#include "daemon/secret/delivery.h"

enum credential_occasion {
    CREDENTIALS_FOR_BOOT, /* reads the store, and says what is missing */
    CREDENTIALS_FOR_EXEC, /* the sandbox is running: no store is asked unless it has changed */
    CREDENTIALS_FOR_INFO, /* reads the store, and remembers nothing */
};

/* All of it is borrowed, and must outlast the credentials. */
struct credential_request {
    const struct call *call;
    const struct plan *plan;
    const struct profile *profile;
    const struct settings *settings;
    struct recipient recipient;
    bool is_running; /* for `info`, which then looks for a login in the guest */
};

struct credentials;

/* Fails when a required secret is missing. Whatever it withholds, it warns of. */
struct credentials *credentials_resolve(const struct credential_request *request,
                                        enum credential_occasion occasion, struct error *error);
void credentials_free(struct credentials *credentials);
void credentials_release(struct credentials **variable);

#define AUTO_CREDENTIALS CLEANUP(credentials_release)

/* Gives the running sandbox the files and brokered values that it does not have yet, and fills
 * `env` with the command's variables. A secret that has changed since it was resolved is read
 * again, so no value is handed over once a change to it has been answered. */
bool credentials_deliver(struct credentials *credentials, struct command_env *env,
                         struct error *error);

/* Whether a store has changed since they were resolved or delivered. */
bool credentials_are_stale(const struct credentials *credentials);

/* The envelope's CREDENTIALS row, as a new string. */
char *credentials_describe(const struct credentials *credentials);

/* For `info` and receipts, by name only: {store, login, given:[{name,as,from,expired}], missing}.
 * `store` says where it is, or why it could not be read.
 * `login` is a phrase that says whether the agent will be logged in; a shell has none. */
struct json *credentials_to_json(const struct credentials *credentials);

/* Appends each secret value that the sandbox is given, and for a JSON file each long string in it.
 */
void credentials_list_values(const struct credentials *credentials, struct strlist *values);
