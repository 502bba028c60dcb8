#include "common/text.h"
#include "daemon/config/catalog.h"
#include "daemon/ops/tables.h"
#include "daemon/sandbox/areas.h"
#include "daemon/sandbox/live.h"
#include "daemon/secret/import.h"

#include <stdlib.h>
#include <string.h>

static bool open_store(const struct call *call, struct store *store, struct error *error)
{
    AUTO_SETTINGS struct settings settings = {0};
    if (!sandbox_settings(call, NULL, &settings, error))
        return false;
    *store = store_for(call, &settings);
    return true;
}

static struct change_set begin_changes(const struct call *call, const struct store *store)
{
    return (struct change_set){*store, call->services->secrets, call->progress,
                               live_tell_busy_brokers, call};
}

/* Sandboxes are told of what was changed even if a later change failed. Returns `succeeded`. */
static bool end_changes(const struct call *call, struct change_set *changes, bool succeeded)
{
    live_renew_secrets(call, changes);
    change_set_clear(changes);
    return succeeded;
}

static bool change_one(const struct call *call, const struct store *store, enum change_kind kind,
                       const struct secret *secret, struct error *error)
{
    struct change_set changes = begin_changes(call, store);

    return end_changes(call, &changes, change_secret(&changes, kind, secret, error));
}

/* NULL when the name is not a good one. */
static const char *requested_name(const struct call *call, struct error *error)
{
    const char *name = json_get_string(call->request->body, "secret");
    return secret_check_name(name, error) ? name : NULL;
}

static bool store_by_hand(struct call *call, enum change_kind kind, struct error *error)
{
    const char *name = requested_name(call, error);
    struct store store;
    if (!name || !open_store(call, &store, error))
        return false;

    const struct json *value = json_get(call->request->body, "value");
    CLEANUP(secret_clear) struct secret secret = {0};
    secret.name = text_copy(name);
    secret.origin = text_copy(SECRET_BY_HAND);
    buffer_add(&secret.value, value->text, value->length);

    AUTO_FREE char *place = store.backend->describe(&store);
    json_set_string(call->reply, "store", place);
    return change_one(call, &store, kind, &secret, error);
}

static bool run_create(struct call *call, struct error *error)
{
    return store_by_hand(call, CHANGE_CREATE, error);
}

static bool run_update(struct call *call, struct error *error)
{
    return store_by_hand(call, CHANGE_UPDATE, error);
}

static bool get_listed(const struct store *store, const char *name, struct secret *secret,
                       struct error *error)
{
    if (store_get(store, name, secret, error))
        return true;
    if (error->code == ERROR_NOT_FOUND)
        error_set(error, error->code, "%s; `brig secret ls` lists them", error->message);
    return false;
}

static bool run_read(struct call *call, struct error *error)
{
    struct store store;
    CLEANUP(secret_clear) struct secret secret = {0};
    const char *name = requested_name(call, error);
    if (!name || !open_store(call, &store, error) || !get_listed(&store, name, &secret, error))
        return false;
    json_add(call->reply, "value",
             json_new_scalar(JSON_STRING, buffer_text(&secret.value), secret.value.length));
    return true;
}

static bool run_delete(struct call *call, struct error *error)
{
    struct store store;
    CLEANUP(secret_clear) struct secret secret = {0};
    const char *name = requested_name(call, error);
    if (!name || !open_store(call, &store, error))
        return false;
    /* A damaged record is as good a reason as any to delete it. */
    if (!get_listed(&store, name, &secret, error) && !error_forgive(error, ERROR_INVALID))
        return false;
    return progress_confirm(call->progress, "delete", error, "this deletes the secret %s for good",
                            name) &&
           change_one(call, &store, CHANGE_DELETE, &(struct secret){.name = (char *)name}, error);
}

static bool run_import(struct call *call, struct error *error)
{
    AUTO_FREE char *dir = call_profile_dir(call, error);
    AUTO_PROFILE const struct profile *profile =
        dir ? catalog_find(call->services->catalog, dir, call->request->agent, error) : NULL;
    AUTO_SETTINGS struct settings settings = {0};
    CLEANUP(secret_list_clear) struct secret_list found = {0};

    if (!profile || !sandbox_settings(call, profile, &settings, error) ||
        !import_from_host(call, profile, &found, error))
        return false;

    const struct store store = store_for(call, &settings);
    struct change_set changes = begin_changes(call, &store);
    struct json *results = json_add(call->reply, "secrets", json_new(JSON_ARRAY));
    bool dry_run = json_get_bool(call->request->body, "dryRun");

    return end_changes(call, &changes, change_all(&changes, &found, dry_run, results, error));
}

static bool run_save(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox = {0};
    bool running = false;

    if (!sandbox_open_existing(&sandbox, call, error) ||
        !sandbox_is_running(&sandbox, &running, error))
        return false;
    if (!sandbox.profile->file_count)
        return error_set(error, ERROR_UNSUPPORTED, "the profile %s has no login file to save",
                         sandbox.profile->name);
    if (!running)
        return error_set(error, ERROR_UNAVAILABLE,
                         "%s is stopped, and a login made inside ended with it; log in again, and "
                         "save while it runs",
                         sandbox.name);

    const struct recipient guest = areas_recipient(&sandbox, &sandbox.handle);
    const struct store store = store_for(call, &sandbox.settings);
    struct change_set changes = begin_changes(call, &store);
    CLEANUP(secret_list_clear) struct secret_list found = {0};
    bool saved = import_from_guest(&guest, sandbox.profile, &found, error) &&
                 change_all(&changes, &found, false,
                            json_add(call->reply, "secrets", json_new(JSON_ARRAY)), error) &&
                 import_mark_saved(&guest, sandbox.profile, &store, &found, error);

    sandbox_yield(&sandbox);
    return end_changes(call, &changes, saved);
}

static int compare_names(const void *left, const void *right)
{
    const struct secret *a = left;
    const struct secret *b = right;
    return strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

static bool run_ls(struct call *call, struct error *error)
{
    struct store store;
    CLEANUP(secret_list_clear) struct secret_list list = {0};
    if (!open_store(call, &store, error) || !store.backend->list(&store, &list, error))
        return false;
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_names);

    AUTO_FREE char *place = store.backend->describe(&store);
    json_set_string(call->reply, "store", place);
    struct json *secrets = json_add(call->reply, "secrets", json_new(JSON_ARRAY));
    for (size_t i = 0; i < list.count; i++)
        json_push(secrets, secret_to_json(&list.items[i]));
    return true;
}

static const struct field name_fields[] = {
    {"secret", FIELD_STRING, true, "its name"},
    {0},
};

static const struct field value_fields[] = {
    {"secret", FIELD_STRING, true, "its name"},
    {"value", FIELD_BYTES, true, "up to 64 KiB"},
    {0},
};

static const struct field stored_fields[] = {
    {"store", FIELD_STRING, true, "where it is kept"},
    {0},
};

static const struct field imported_fields[] = {
    {"secrets", FIELD_OBJECTS, true,
     "each has name, origin, expired, and outcome: created, replaced or unchanged"},
    {0},
};

const struct op secret_ops[] = {
    {
        .name = "secret.create",
        .summary = "Store a new secret",
        .fields = value_fields,
        .returns = stored_fields,
        .run = run_create,
    },
    {
        .name = "secret.read",
        .summary = "Give a secret's value",
        .fields = name_fields,
        .returns = (const struct field[]){{"value", FIELD_BYTES, true, "its value"}, {0}},
        .run = run_read,
    },
    {
        .name = "secret.update",
        .summary = "Replace a secret's value",
        .fields = value_fields,
        .returns = stored_fields,
        .run = run_update,
    },
    {
        .name = "secret.delete",
        .summary = "Delete a secret, once \"delete\" is confirmed",
        .fields = name_fields,
        .run = run_delete,
    },
    {
        .name = "secret.ls",
        .summary = "List the secrets, without their values",
        .returns =
            (const struct field[]){
                {"store", FIELD_STRING, true, "where they are kept"},
                {"secrets", FIELD_OBJECTS, true, "each has name, origin, modified and expires"},
                {0},
            },
        .run = run_ls,
    },
    {
        .name = "secret.import",
        .summary = "Fill a profile's secrets from their sources on the host",
        .traits = OP_NEEDS_AGENT,
        .fields =
            (const struct field[]){
                {"secrets", FIELD_STRINGS, false, "their names; by default all that have sources"},
                {"value", FIELD_BYTES, false, "a command's output, in place of one's sources"},
                {"dryRun", FIELD_BOOL, false, "store nothing"},
                {0},
            },
        .returns = imported_fields,
        .run = run_import,
    },
    {
        .name = "secret.save",
        .summary = "Copy the login of a running sandbox into the store",
        .traits = OP_NEEDS_AGENT,
        .returns = imported_fields,
        .run = run_save,
    },
    {0},
};
