#include "daemon/secret/change.h"

#include "common/clock.h"
#include "common/text.h"

static bool apply(const struct store *store, enum change_kind kind, const struct secret *secret,
                  struct error *error)
{
    if (kind == CHANGE_DELETE)
        return store->backend->remove(store, secret->name, error);
    if (kind == CHANGE_PUT)
        return store->backend->write(store, secret, error);

    CLEANUP(secret_clear) struct secret old = {0};
    bool exists = store_get(store, secret->name, &old, error);
    if (!exists && !error_forgive(error, ERROR_NOT_FOUND))
        return false;
    if (exists && kind == CHANGE_CREATE)
        return error_set(error, ERROR_EXISTS,
                         "there is already a secret \"%s\"; `brig secret update %s` replaces it",
                         secret->name, secret->name);
    if (!exists && kind == CHANGE_UPDATE)
        return error_set(error, ERROR_NOT_FOUND,
                         "there is no secret \"%s\"; `brig secret create %s` makes it",
                         secret->name, secret->name);
    return store->backend->write(store, secret, error);
}

bool change_secret(struct change_set *changes, enum change_kind kind, const struct secret *secret,
                   struct error *error)
{
    if (kind != CHANGE_DELETE && !secret_check_value(&secret->value, error))
        return false;

    AUTO_FREE char *identity = store_identity(&changes->store);
    secret_cache_begin_change(changes->cache, identity, secret->name);
    bool changed = apply(&changes->store, kind, secret, error);
    if (changed && changes->on_change)
        changes->on_change(changes->context, &changes->store, secret->name,
                           kind == CHANGE_DELETE ? NULL : secret);
    secret_cache_end_change(changes->cache, identity, secret->name);

    if (changed)
        strlist_add_unique(kind == CHANGE_DELETE ? &changes->deleted : &changes->written,
                           secret->name);
    return changed;
}

void change_set_clear(struct change_set *changes)
{
    strlist_clear(&changes->written);
    strlist_clear(&changes->deleted);
}

static bool is_same(const struct secret *old, const struct secret *secret)
{
    return old && buffer_equal(&old->value, &secret->value);
}

/* One with no origin was put in the keyring by some other tool. */
static bool is_by_hand(const struct secret *secret)
{
    return !secret->origin || text_equal(secret->origin, SECRET_BY_HAND);
}

static bool confirm_replacing(const struct progress *progress, const struct secret_list *secrets,
                              const struct secret_list *stored, struct error *error)
{
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; i < secrets->count; i++) {
        const struct secret *old = secret_list_find(stored, secrets->items[i].name);
        if (old && is_by_hand(old) && !is_same(old, &secrets->items[i]))
            strlist_add(&names, old->name);
    }
    AUTO_FREE char *list = strlist_join(&names, ", ");
    return !names.count || progress_confirm(progress, "replace", error,
                                            "this replaces what was stored by hand: %s", list);
}

static struct json *describe(const struct secret *secret, const struct secret *old)
{
    const char *outcome = old ? "replaced" : "created";
    struct json *result = json_new(JSON_OBJECT);
    json_set_string(result, "name", secret->name);
    json_set_string(result, "outcome", is_same(old, secret) ? "unchanged" : outcome);
    json_set_string(result, "origin", secret->origin);
    json_set_bool(result, "expired", secret->expires_ms && secret->expires_ms < clock_wall_ms());
    return result;
}

bool change_all(struct change_set *changes, const struct secret_list *secrets, bool dry_run,
                struct json *results, struct error *error)
{
    const struct store *store = &changes->store;
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; i < secrets->count; i++)
        strlist_add(&names, secrets->items[i].name);
    CLEANUP(secret_list_clear) struct secret_list stored = {0};
    if (!store->backend->read(store, &names, &stored, error) ||
        (!dry_run && !confirm_replacing(changes->progress, secrets, &stored, error)))
        return false;

    for (size_t i = 0; i < secrets->count; i++) {
        const struct secret *secret = &secrets->items[i];
        const struct secret *old = secret_list_find(&stored, secret->name);
        if (!dry_run && !is_same(old, secret) && !change_secret(changes, CHANGE_PUT, secret, error))
            return false;
        json_push(results, describe(secret, old));
    }
    return true;
}
