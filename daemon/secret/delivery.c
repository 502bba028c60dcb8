#include "daemon/secret/delivery.h"

#include "common/digest.h"
#include "common/env.h"
#include "common/text.h"
#include "daemon/lib/contract/control.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/lifecycle.h"
#include "daemon/secret/delivered.h"
#include "daemon/secret/grants.h"

#include <string.h>
#include <sys/stat.h>

#define CONTROL_BROKER "net.secrets"

enum {
    STAMP_LENGTH = 32
};

/* Tells one value from another without entry it. */
static char *stamp_of(const char *sandbox, const char *data, size_t length)
{
    struct digest_stream *stream = digest_start();
    digest_add(stream, sandbox, strlen(sandbox) + 1);
    digest_add(stream, data, length);
    struct digest digest = digest_finish(stream);
    return text_slice(digest.hex, STAMP_LENGTH);
}

static struct json *new_file_request(const char *op, const char *path)
{
    struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", op);
    json_set_string(request, "path", path);
    return request;
}

bool delivery_fetch_file(const struct target *target, const char *path, struct buffer *contents,
                         struct error *error)
{
    AUTO_JSON struct json *request = new_file_request(CONTROL_FILE_GET, path);
    AUTO_JSON struct json *reply = target->driver->control(&target->instance, request, error);
    const struct json *text = json_get(reply, "contents");
    if (json_is(text, JSON_STRING))
        buffer_add(contents, text->text, text->length);
    return reply != NULL;
}

/* A running sandbox, which need not be the one that the call is about. */
struct recipient {
    const struct call *call;
    const struct driver *driver;
    const struct instance *instance;
};

static struct recipient recipient_of(const struct target *target)
{
    return (struct recipient){target->call, target->driver, &target->instance};
}

/* With no `mode`, only the stamp is sent. The sandbox keeps the stamp too, since it outlives this
 * daemon's notes. */
static bool put_file(struct recipient to, const char *path, const struct buffer *value,
                     const int64_t *mode, struct error *error)
{
    struct secret_cache *secrets = to.call->services->secrets;
    const char *sandbox = to.instance->name;
    AUTO_FREE char *stamp = stamp_of(sandbox, buffer_text(value), value->length);
    AUTO_FREE char *key = text_printf("file %s", path);
    AUTO_JSON struct json *note = secret_cache_read_note(secrets, sandbox, key);
    if (text_equal(json_string(note), stamp))
        return true;

    AUTO_JSON struct json *request = new_file_request(CONTROL_FILE_PUT, path);
    json_set_string(request, "stamp", stamp);
    if (mode) {
        json_add(request, "contents",
                 json_new_scalar(JSON_STRING, buffer_text(value), value->length));
        json_set_int(request, "mode", *mode);
    }
    AUTO_JSON struct json *reply = to.driver->control(to.instance, request, error);
    if (!reply)
        return error_wrap(error, "cannot write %s in %s", path, sandbox);
    secret_cache_note(secrets, sandbox, key, json_new_string(stamp));
    return true;
}

bool delivery_mark_file(const struct target *target, const char *path, const struct buffer *value,
                        struct error *error)
{
    return put_file(recipient_of(target), path, value, NULL, error);
}

/* Sends the broker a value for the binding that `note` describes, or with NULL withdraws it, and
 * brings the note up to date. */
static bool tell_broker(struct recipient to, struct json *note, const char *value,
                        struct error *error)
{
    const char *id = json_get_string(note, "id");
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", CONTROL_BROKER);
    struct json *entry =
        json_push(json_add(request, "secrets", json_new(JSON_ARRAY)), json_new(JSON_OBJECT));
    json_set_string(entry, "id", id);
    json_set_string(entry, "name", json_get_string(note, "name"));
    json_add(entry, "hosts", json_copy(json_get(note, "hosts")));
    /* A header's value cannot end in the newline that a token's file does. */
    if (value) {
        struct json *text = json_add(entry, "value", json_new_string(value));
        text->length = strlen(text_trim(text->text));
    }

    AUTO_JSON struct json *reply = to.driver->control(to.instance, request, error);
    if (!reply)
        return false;
    const char *placeholder = json_get_string(json_get(reply, "placeholders"), id);
    const char *why = json_get_string(json_get(reply, "withheld"), id);
    if (value && !placeholder)
        return error_set(error, ERROR_REFUSED, "%s", why ? why : "the broker did not take it");

    AUTO_FREE char *stamp = value ? stamp_of(to.instance->name, value, strlen(value)) : NULL;
    json_set(note, "stamp", json_new_string(stamp));
    json_set_string(note, "placeholder", placeholder);
    return true;
}

/* A stored secret keeps its id, and so its placeholder, when its value changes: that is how a new
 * value reaches an agent that is running. Each forwarded value has an id of its own, so terminals
 * with different tokens do not act as each other. */
static char *broker_id(const struct credentials *credentials, const struct grant *grant)
{
    AUTO_FREE char *hosts = strlist_join(grant->hosts, " ");
    AUTO_SECRET struct buffer identity = {0};
    buffer_printf(&identity, "%s\n%s\n%s", hosts, grant->ref,
                  grant->secret ? credentials->lookup.store : grant->value);
    AUTO_FREE char *stamp = stamp_of(credentials->target->name, identity.data, identity.length);
    return text_printf("%s.%s", grant->name, stamp);
}

/* For a stored secret, this is also its entry. */
static struct json *new_broker_note(const struct credentials *credentials,
                                    const struct grant *grant, const char *id)
{
    struct json *note = json_new(JSON_OBJECT);
    json_set_string(note, "id", id);
    json_set_string(note, "name", grant->name);
    json_add(note, "hosts", json_new_strings(grant->hosts));
    if (grant->secret) {
        json_set_string(note, "store", credentials->lookup.store);
        json_set_string(note, "secret", grant->secret->name);
    }
    return note;
}

/* A credential that the broker cannot take is withheld, never handed over as it is. */
static void bind_brokered(const struct credentials *credentials, const struct grant *grant,
                          struct command_env *env)
{
    const struct target *target = credentials->target;
    struct secret_cache *secrets = target->call->services->secrets;
    AUTO_FREE char *id = broker_id(credentials, grant);
    AUTO_FREE char *stamp = stamp_of(target->name, grant->value, strlen(grant->value));
    AUTO_JSON struct json *note = secret_cache_read_note(secrets, target->name, id);

    if (!text_equal(json_get_string(note, "stamp"), stamp)) {
        json_free(note);
        note = new_broker_note(credentials, grant, id);
        AUTO_ERROR struct error error = {0};
        if ((grant->secret && !delivered_add_brokered(target->dir, note, &error)) ||
            !tell_broker(recipient_of(target), note, grant->value, &error)) {
            progress_say(target->call->progress, PROGRESS_WARNING, "%s is withheld: %s",
                         grant->name, error.message);
            return;
        }
        secret_cache_note(secrets, target->name, id, json_copy(note));
    }
    env_set(&env->variables, grant->name, json_get_string(note, "placeholder"));
}

/* Gives the holder a new value, or with NULL takes the old one back. A file is only taken back, and
 * its stamp sees that this happens once, so a login that is made in the guest afterwards stays. */
static bool renew(struct recipient to, const struct json *entry, const char *value,
                  struct error *error)
{
    const char *path = json_get_string(entry, "path");
    if (path)
        return put_file(to, path, &(struct buffer){0}, &(int64_t){S_IRUSR | S_IWUSR}, error);

    AUTO_JSON struct json *note = json_copy(entry);
    if (!tell_broker(to, note, value, error))
        return false;
    /* This may not be the sandbox's turn, so it may have restarted meanwhile. With no stamp in the
     * note, its next command asks the broker again. */
    secret_cache_note(to.call->services->secrets, to.instance->name, entry->key, json_copy(entry));
    return true;
}

static void warn_of_old_value(const struct call *call, const char *sandbox,
                              const struct json *entry, const struct error *error)
{
    progress_say(call->progress, PROGRESS_WARNING,
                 "%s may use the old value of %s until it is stopped: %s", sandbox,
                 json_get_string(entry, "secret"), error->message);
}

/* For a secret that was deleted by another tool, or while the sandbox was booting. */
static void take_back_missing(const struct target *target, const struct lookup *lookup)
{
    AUTO_JSON struct json *delivered = delivered_read(target->dir);
    for (size_t i = 0; !lookup->failure.code && i < lookup->asked.count; i++) {
        const char *name = lookup->asked.items[i];
        for (size_t j = 0; !secret_list_find(&lookup->found, name) && j < delivered->count; j++) {
            AUTO_ERROR struct error error = {0};
            if (delivered_is_of(delivered->items[j], lookup->store, name) &&
                !renew(recipient_of(target), delivered->items[j], NULL, &error))
                warn_of_old_value(target->call, target->name, delivered->items[j], &error);
        }
    }
}

static bool deliver_file(const struct credentials *credentials, const struct grant *grant,
                         struct error *error)
{
    const struct target *target = credentials->target;
    if (grant->kind == GRANT_FILE && credentials->asked_store &&
        !delivered_add_file(target->dir, credentials->lookup.store, grant->secret->name,
                            grant->name, error))
        return false;
    return put_file(recipient_of(target), grant->name, &grant->secret->value, &grant->mode, error);
}

bool credentials_deliver(const struct target *target, struct credentials *credentials,
                         struct command_env *env, struct error *error)
{
    if (credentials->occasion == CREDENTIALS_FOR_BOOT && !delivered_reset(target->dir, error))
        return false;
    if (credentials->asked_store)
        take_back_missing(target, &credentials->lookup);

    for (size_t i = 0; i < credentials->grant_count; i++) {
        const struct grant *grant = &credentials->grants[i];
        switch (grant->kind) {
        case GRANT_FILE:
        case GRANT_HOST_FILE:
            if (!deliver_file(credentials, grant, error))
                return false;
            break;
        case GRANT_BROKERED:
            bind_brokered(credentials, grant, env);
            break;
        case GRANT_VARIABLE:
            env_set(&env->variables, grant->name, grant->value);
            if (grant->secret)
                strlist_add(&env->stored, grant->name);
            break;
        }
    }
    if (credentials->asked_store)
        secret_cache_remember(target->call->services->secrets, target->name, &credentials->lookup);
    return true;
}

static bool renew_if_running(const struct call *call, const char *sandbox, const char *dir,
                             const struct json *entry, const char *value, struct error *error)
{
    AUTO_RECORD const struct record *record = inventory_find(call->services->inventory, sandbox);
    if (!record)
        return true;
    const struct driver *driver = driver_find(record->runtime, error);
    if (!driver)
        return false;
    const struct instance instance = {
        .name = sandbox,
        .dir = dir,
        .state_dir = call->services->locations.state_dir,
        .runtime = driver->name,
        .program = record->program,
        .env = &call->request->env,
        .cache = call->services->driver_cache,
    };
    struct instance_status status = {0};
    if (!driver->status(&instance, &status, error))
        return false;
    return !status.running ||
           renew((struct recipient){call, driver, &instance}, entry, value, error) ||
           error_forgive(error, ERROR_UNAVAILABLE);
}

/* Renews a secret's delivered that are files, or else those that are brokered. */
static void renew_everywhere(const struct call *call, const struct store *store, const char *name,
                             bool files, const char *value)
{
    struct inventory *inventory = call->services->inventory;
    AUTO_FREE char *identity = store_identity(store);
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory_list(inventory, NULL, &listing);

    for (size_t i = 0; i < listing.count; i++) {
        const char *sandbox = listing.entries[i].name;
        AUTO_FREE char *dir = inventory_dir(inventory, sandbox);
        AUTO_JSON struct json *delivered = delivered_read(dir);
        for (size_t j = 0; j < delivered->count; j++) {
            const struct json *entry = delivered->items[j];
            if (!delivered_is_of(entry, identity, name) || files != !!json_get(entry, "path"))
                continue;
            AUTO_ERROR struct error error = {0};
            struct sandbox *turn =
                files ? inventory_enter(inventory, sandbox, call->progress) : NULL;
            if (!renew_if_running(call, sandbox, dir, entry, value, &error))
                warn_of_old_value(call, sandbox, entry, &error);
            if (turn)
                inventory_leave(turn);
        }
    }
}

void delivery_rotate(const struct call *call, const struct store *store, const char *name,
                     const struct buffer *value)
{
    bool is_text = value && strlen(value->data) == value->length;
    renew_everywhere(call, store, name, false, is_text ? value->data : NULL);
}

void delivery_take_back_files(const struct call *call, const struct store *store, const char *name)
{
    renew_everywhere(call, store, name, true, NULL);
}
