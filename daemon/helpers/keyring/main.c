/* brig-keyring: serves one request about the Secret Service, from stdin to stdout.
 *
 *   read {names}, list, foreign {service, account}  →  {secrets}
 *   write {secret}, remove {name}
 *
 * It never asks for a keyring to be unlocked: the dialog could appear on a screen that nobody is
 * looking at. brigd enforces the deadline. */
#include "common/fd.h"
#include "common/text.h"
#include "daemon/lib/secret.h"
#include "proto/line.h"
#include "proto/reply.h"

#include <inttypes.h>
#include <libsecret/secret.h>
#include <sys/prctl.h>
#include <unistd.h>

#define BRIG_SERVICE "sh.brig.secret"

/* Without this, a keyring may treat the value as text and cut it at the first NUL. */
#define CONTENT_TYPE "application/octet-stream"

static bool fail(const GError *cause, struct error *error)
{
    if (g_error_matches(cause, G_DBUS_ERROR, G_DBUS_ERROR_SERVICE_UNKNOWN) ||
        g_error_matches(cause, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER))
        return error_set(error, ERROR_UNAVAILABLE,
                         "there is no keyring: no Secret Service runs on this session's D-Bus");
    return error_set(error, ERROR_FAILED, "the keyring failed: %s", cause->message);
}

static bool fail_locked(struct error *error)
{
    return error_set(error, ERROR_REFUSED, "the keyring is locked; unlock it and try again");
}

/* Leaves `collection` NULL when the user has never made a keyring. */
static bool open_default(SecretService *service, SecretCollection **collection, struct error *error)
{
    g_autoptr(GError) cause = NULL;
    *collection = secret_collection_for_alias_sync(service, SECRET_COLLECTION_DEFAULT,
                                                   SECRET_COLLECTION_NONE, NULL, &cause);
    if (cause)
        return fail(cause, error);
    return !*collection || !secret_collection_get_locked(*collection) || fail_locked(error);
}

static GHashTable *new_attributes(const char *service, const char *key, const char *account)
{
    GHashTable *attributes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(attributes, g_strdup("service"), g_utf8_make_valid(service, -1));
    if (account)
        g_hash_table_insert(attributes, g_strdup(key), g_utf8_make_valid(account, -1));
    return attributes;
}

static gint compare_newest_first(gconstpointer left, gconstpointer right)
{
    guint64 a = secret_item_get_modified((SecretItem *)left);
    guint64 b = secret_item_get_modified((SecretItem *)right);
    return (a < b) - (a > b);
}

/* A locked keyring may show its items as locked or not at all; neither is "not found". */
static bool search(SecretService *service, GHashTable *attributes, GList **items,
                   struct error *error)
{
    g_autoptr(GError) cause = NULL;
    *items = secret_service_search_sync(service, NULL, attributes, SECRET_SEARCH_ALL, NULL, &cause);
    if (cause)
        return fail(cause, error);
    *items = g_list_sort(*items, compare_newest_first);
    for (GList *link = *items; link; link = link->next) {
        if (secret_item_get_locked(link->data))
            return fail_locked(error);
    }
    g_autoptr(SecretCollection) collection = NULL;
    return *items || open_default(service, &collection, error);
}

/* `name` may be NULL, for all of brig's. */
static bool search_own(SecretService *service, const char *name, GList **items, struct error *error)
{
    g_autoptr(GHashTable) attributes = new_attributes(BRIG_SERVICE, "account", name);
    return search(service, attributes, items, error);
}

static bool load_value(SecretItem *item, struct buffer *out, struct error *error)
{
    g_autoptr(GError) cause = NULL;
    if (!secret_item_load_secret_sync(item, NULL, &cause))
        return fail(cause, error);
    g_autoptr(SecretValue) value = secret_item_get_secret(item);
    gsize length = 0;
    const char *bytes = secret_value_get(value, &length);
    buffer_add(out, bytes, length);
    return true;
}

static bool add_item(SecretItem *item, bool with_value, struct json *secrets, struct error *error)
{
    g_autoptr(GHashTable) attributes = secret_item_get_attributes(item);
    CLEANUP(secret_clear) struct secret secret = {0};
    secret.name = text_copy(g_hash_table_lookup(attributes, "account"));
    secret.origin = text_copy(g_hash_table_lookup(attributes, "origin"));
    secret.modified_ms = (int64_t)secret_item_get_modified(item) * 1000;
    const char *expires = g_hash_table_lookup(attributes, "expires");
    if (!expires || !text_to_int(expires, 0, INT64_MAX, &secret.expires_ms))
        secret.expires_ms = 0;

    if (with_value && !load_value(item, &secret.value, error))
        return false;
    json_push(secrets, secret_to_json(&secret));
    return true;
}

static bool serve_read(SecretService *service, const struct json *request, struct json *secrets,
                       struct error *error)
{
    const struct json *names = json_get(request, "names");
    for (size_t i = 0; i < json_count(names); i++) {
        g_autolist(SecretItem) items = NULL;
        if (!search_own(service, names->items[i]->text, &items, error) ||
            (items && !add_item(items->data, true, secrets, error)))
            return false;
    }
    return true;
}

static bool serve_list(SecretService *service, const struct json *request, struct json *secrets,
                       struct error *error)
{
    (void)request;
    g_autolist(SecretItem) items = NULL;
    if (!search_own(service, NULL, &items, error))
        return false;
    for (GList *link = items; link; link = link->next) {
        if (!add_item(link->data, false, secrets, error))
            return false;
    }
    return true;
}

/* Programs disagree on what to call the account: keytar says "account", go-keyring "username". */
static bool serve_foreign(SecretService *service, const struct json *request, struct json *secrets,
                          struct error *error)
{
    static const char *const account_keys[] = {"account", "username"};
    for (size_t i = 0; i < ARRAY_COUNT(account_keys); i++) {
        g_autoptr(GHashTable) attributes =
            new_attributes(json_get(request, "service")->text, account_keys[i],
                           json_get_string(request, "account"));
        g_autolist(SecretItem) items = NULL;
        if (!search(service, attributes, &items, error))
            return false;
        if (items)
            return add_item(items->data, true, secrets, error);
    }
    return true;
}

static bool create_item(SecretService *service, const char *name, GHashTable *attributes,
                        SecretValue *value, struct error *error)
{
    g_autoptr(SecretCollection) collection = NULL;
    if (!open_default(service, &collection, error))
        return false;
    if (!collection)
        return error_set(error, ERROR_UNAVAILABLE,
                         "there is no keyring: the Secret Service has no default one yet");

    g_autoptr(GError) cause = NULL;
    AUTO_FREE char *label = text_printf("brig: %s", name);
    g_autoptr(SecretItem) item = secret_item_create_sync(collection, NULL, attributes, label, value,
                                                         SECRET_ITEM_CREATE_REPLACE, NULL, &cause);
    return item || fail(cause, error);
}

/* An item is changed in place, since storing one with other attributes would make a second. */
static bool serve_write(SecretService *service, const struct json *request, struct json *secrets,
                        struct error *error)
{
    (void)secrets;
    CLEANUP(secret_clear) struct secret secret = {0};
    secret_from_json(&secret, json_get(request, "secret"));
    g_autolist(SecretItem) items = NULL;
    if (!search_own(service, secret.name, &items, error))
        return false;

    g_autoptr(GHashTable) attributes = new_attributes(BRIG_SERVICE, "account", secret.name);
    g_hash_table_insert(attributes, g_strdup("origin"), g_utf8_make_valid(secret.origin, -1));
    g_hash_table_insert(attributes, g_strdup("expires"),
                        g_strdup_printf("%" PRId64, secret.expires_ms));
    g_autoptr(SecretValue) value =
        secret_value_new(secret.value.data, (gssize)secret.value.length, CONTENT_TYPE);
    if (!items)
        return create_item(service, secret.name, attributes, value, error);

    g_autoptr(GError) cause = NULL;
    return (secret_item_set_secret_sync(items->data, value, NULL, &cause) &&
            secret_item_set_attributes_sync(items->data, NULL, attributes, NULL, &cause)) ||
           fail(cause, error);
}

static bool serve_remove(SecretService *service, const struct json *request, struct json *secrets,
                         struct error *error)
{
    (void)secrets;
    const char *name = json_get(request, "name")->text;
    g_autolist(SecretItem) items = NULL;
    if (!search_own(service, name, &items, error))
        return false;
    if (!items)
        return error_set(error, ERROR_NOT_FOUND, "there is no secret \"%s\"", name);

    for (GList *link = items; link; link = link->next) {
        g_autoptr(GError) cause = NULL;
        if (!secret_item_delete_sync(link->data, NULL, &cause))
            return fail(cause, error);
    }
    return true;
}

static const struct {
    const char *name;
    bool (*serve)(SecretService *service, const struct json *request, struct json *secrets,
                  struct error *error);
} ops[] = {
    {"read", serve_read},   {"list", serve_list},     {"foreign", serve_foreign},
    {"write", serve_write}, {"remove", serve_remove},
};

static bool serve(struct json *secrets, struct error *error)
{
    AUTO_SECRET struct buffer input = {0};
    if (!fd_read_all(STDIN_FILENO, LINE_LENGTH_MAX, &input, error))
        return false;
    AUTO_JSON struct json *request = json_parse(buffer_text(&input), input.length, error);
    if (!request)
        return false;

    g_autoptr(GError) cause = NULL;
    g_autoptr(SecretService) service = secret_service_get_sync(SECRET_SERVICE_NONE, NULL, &cause);
    if (!service)
        return error_set(error, ERROR_UNAVAILABLE, "there is no keyring: %s", cause->message);

    for (size_t i = 0; i < ARRAY_COUNT(ops); i++) {
        if (text_equal(ops[i].name, json_get_string(request, "op")))
            return ops[i].serve(service, request, secrets, error);
    }
    return error_set(error, ERROR_USAGE, "brig-keyring does not know this request");
}

int main(void)
{
    /* A crash must not leave a secret in a core file. */
    prctl(PR_SET_DUMPABLE, 0);

    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *success = reply_new();
    bool served = serve(json_add(success, "secrets", json_new(JSON_ARRAY)), &error);
    AUTO_JSON struct json *failure = served ? NULL : reply_new_failure(&error);

    AUTO_SECRET struct buffer output = {0};
    json_write_line(served ? success : failure, &output);
    return fd_write_all(STDOUT_FILENO, output.data, output.length, &error) ? 0 : 1;
}
