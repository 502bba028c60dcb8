/* The credentials of one request: found first, so that a missing one fails before anything is made,
 * and handed to the sandbox once it runs. */
#pragma once

#include "daemon/secret/secret_cache.h"

struct command_env;
struct target;

enum credential_occasion {
    CREDENTIALS_FOR_BOOT, /* reads the store, and says what is missing */
    CREDENTIALS_FOR_EXEC, /* the sandbox is running: no store is asked unless it has changed */
    CREDENTIALS_FOR_INFO, /* reads the store, and remembers nothing */
};

struct credentials;

/* Fails when a required secret is missing. Whatever it withholds, it warns of. */
struct credentials *credentials_resolve(const struct target *target,
                                        enum credential_occasion occasion, struct error *error);
void credentials_free(struct credentials *credentials);

/* Gives the running sandbox the files and brokered values that it does not have yet, and adds the
 * command's variables to `env`. */
bool credentials_deliver(const struct target *target, struct credentials *credentials,
                         struct command_env *env, struct error *error);

/* The envelope's CREDENTIALS row, as a new string. */
char *credentials_describe(const struct credentials *credentials);

/* For `info` and receipts, by name only: {store, login, given:[{name,as,from,expired}], missing}.
 * `store` says where it is, or why it could not be read.
 * `login` is a phrase that says whether the agent will be logged in; a shell has none. */
struct json *credentials_to_json(const struct credentials *credentials);

/* Appends each secret value that the sandbox is given, and for a JSON file each long string in it.
 */
void credentials_list_values(const struct credentials *credentials, struct strlist *values);
