/* Where secrets are kept: the host's keyring, or files if the user has chosen so. Calls block, each
 * with a deadline, and no error quotes a value.
 *
 * A keyring that is locked is ERROR_REFUSED, one that is absent ERROR_UNAVAILABLE, and one that
 * does not answer ERROR_TIMEOUT; none of them is ever taken for a missing secret. */
#pragma once

#include "daemon/lib/secret.h"

struct call;
struct settings;

enum {
    STORE_TIMEOUT_MS = 5000
};

/* One caller's way to the store. All of it is borrowed. */
struct store {
    const struct store_backend *backend;
    const struct strlist *env; /* the caller's, which says where its session bus is */
    const char *state_dir;
};

/* The store that the settings choose, as this caller reaches it. */
struct store store_for(const struct call *call, const struct settings *settings);

/* A new string that is the same for two callers who reach the same store. */
char *store_identity(const struct store *store);

/* Fills a zeroed secret. ERROR_NOT_FOUND when there is none, and ERROR_INVALID for one that is
 * damaged. */
bool store_get(const struct store *store, const char *name, struct secret *secret,
               struct error *error);

struct store_backend {
    /* A new string for people, such as "the Secret Service". */
    char *(*describe)(const struct store *store);

    /* Appends those of the named secrets that exist. */
    bool (*read)(const struct store *store, const struct strlist *names, struct secret_list *found,
                 struct error *error);

    /* Appends every secret, without its value. One that cannot be read is SECRET_UNREADABLE. */
    bool (*list)(const struct store *store, struct secret_list *found, struct error *error);

    /* Makes or replaces a secret. The store sets `modified_ms` itself. */
    bool (*write)(const struct store *store, const struct secret *secret, struct error *error);

    /* ERROR_NOT_FOUND when there is none. */
    bool (*remove)(const struct store *store, const char *name, struct error *error);
};

extern const struct store_backend file_backend;

/* Each platform defines these two, in keyring_<platform>.c. */
extern const struct store_backend keyring_backend;

/* Appends the value of another program's keyring item, for `secret import`. `account` may be NULL.
 * ERROR_NOT_FOUND when there is none. */
bool keyring_read_foreign(const struct strlist *env, const char *service, const char *account,
                          struct buffer *value, struct error *error);
