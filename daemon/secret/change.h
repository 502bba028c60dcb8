/* Every change to a store goes through here, so that none is missed when running sandboxes are
 * told. */
#pragma once

#include "common/progress.h"
#include "daemon/secret/secret_cache.h"
#include "daemon/secret/store.h"

enum change_kind {
    CHANGE_CREATE, /* ERROR_EXISTS when the name is taken */
    CHANGE_UPDATE, /* ERROR_NOT_FOUND when it is not */
    CHANGE_PUT,
    CHANGE_DELETE, /* of the secret, only the name counts */
};

/* One request's changes to one store. The caller sets all but the lists. */
struct change_set {
    struct store store;
    struct secret_cache *cache;
    const struct progress *progress;

    /* Is called as each change is made, before the next to that secret can be. */
    void (*on_change)(const void *context, const struct store *store, const char *name,
                      const struct secret *unless_deleted);
    const void *context;

    struct strlist written, deleted; /* the names of the secrets */
};

void change_set_clear(struct change_set *changes);

bool change_secret(struct change_set *changes, enum change_kind kind, const struct secret *secret,
                   struct error *error);

/* Stores those of the secrets whose values differ from the store's, and adds a description of each
 * to `results`. It asks before it replaces one that was stored by hand, which may be the only
 * copy. With `dry_run` it only describes. */
bool change_all(struct change_set *changes, const struct secret_list *secrets, bool dry_run,
                struct json *results, struct error *error);
