#include "daemon/ops/tables.h"

#include "common/text.h"
#include "daemon/sandbox/sandbox.h"
#include "daemon/secret/change.h"
#include "daemon/secret/import.h"

#include <stdlib.h>
#include <string.h>

static bool open_store(const struct call *call, struct store *store, struct error *error)
{
    AUTO_SETTINGS struct settings settings = {0};
    if (!target_settings(call, NULL, &settings, error))
        return false;
    *store = store_for(call, &settings);
    return true;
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
    return change_secret(call, &store, kind, &secret, error);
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
           change_secret(call, &store, CHANGE_DELETE, &(struct secret){.name = (char *)name},
                         error);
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
        .run = import_from_host,
    },
    {
        .name = "secret.save",
        .summary = "Copy the login of a running sandbox into the store",
        .traits = OP_NEEDS_AGENT,
        .returns = imported_fields,
        .run = import_from_sandbox,
    },
    {0},
};
