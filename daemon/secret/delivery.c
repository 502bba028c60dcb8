#include "daemon/secret/delivery.h"

#include "common/digest.h"
#include "common/env.h"
#include "common/text.h"
#include "daemon/secret/delivered.h"
#include "daemon/secret/grants.h"

#include <string.h>
#include <sys/stat.h>

enum {
    STAMP_LENGTH = 32
};

/* Tells one value from another without holding it. */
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

bool delivery_fetch_file(const struct recipient *to, const char *path, struct buffer *contents,
                         struct error *error)
{
    AUTO_JSON struct json *request = new_file_request(CONTROL_FILE_GET, path);
    AUTO_JSON struct json *reply = to->control.ask(to->control.context, request, error);
    const struct json *text = json_get(reply, "contents");
    if (json_is(text, JSON_STRING))
        buffer_add(contents, text->text, text->length);
    return reply != NULL;
}

/* With no `mode`, only the stamp is sent. The sandbox keeps the stamp too, since it outlives this
 * daemon's notes. */
static bool put_file(const struct recipient *to, const char *path, const struct buffer *value,
                     const int64_t *mode, struct error *error)
{
    const char *sandbox = to->name;
    AUTO_FREE char *stamp = stamp_of(sandbox, buffer_text(value), value->length);
    AUTO_FREE char *key = text_printf("file %s", path);
    AUTO_JSON struct json *note = secret_cache_read_note(to->cache, sandbox, key);
    if (text_equal(json_string(note), stamp))
        return true;

    AUTO_JSON struct json *request = new_file_request(CONTROL_FILE_PUT, path);
    json_set_string(request, "stamp", stamp);
    if (mode) {
        json_add(request, "contents",
                 json_new_scalar(JSON_STRING, buffer_text(value), value->length));
        json_set_int(request, "mode", *mode);
    }
    AUTO_JSON struct json *reply = to->control.ask(to->control.context, request, error);
    if (!reply)
        return error_wrap(error, "cannot write %s in %s", path, sandbox);
    secret_cache_note(to->cache, sandbox, key, json_new_string(stamp));
    return true;
}

bool delivery_mark_file(const struct recipient *to, const struct store *store, const char *path,
                        const struct secret *secret, struct error *error)
{
    AUTO_FREE char *identity = store_identity(store);

    return delivered_add_file(to->dir, identity, secret->name, path, error) &&
           put_file(to, path, &secret->value, NULL, error);
}

bool delivery_forget(const struct recipient *to, struct error *error)
{
    secret_cache_forget(to->cache, to->name);
    return delivered_reset(to->dir, error);
}

/* Sends the broker a value for the binding that `note` describes, or with NULL withdraws it, and
 * brings the note up to date. */
static bool tell_broker(const struct recipient *to, struct json *note, const char *value,
                        struct error *error)
{
    const char *id = json_get_string(note, "id");
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", CONTROL_NET_SECRETS);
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

    AUTO_JSON struct json *reply = to->control.ask(to->control.context, request, error);
    if (!reply)
        return false;
    const char *placeholder = json_get_string(json_get(reply, "placeholders"), id);
    const char *why = json_get_string(json_get(reply, "withheld"), id);
    if (value && !placeholder)
        return error_set(error, ERROR_REFUSED, "%s", why ? why : "the broker did not take it");

    AUTO_FREE char *stamp = value ? stamp_of(to->name, value, strlen(value)) : NULL;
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
    AUTO_FREE char *stamp =
        stamp_of(credentials->request.recipient.name, identity.data, identity.length);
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
    const struct recipient *to = &credentials->request.recipient;

    AUTO_FREE char *id = broker_id(credentials, grant);
    AUTO_FREE char *stamp = stamp_of(to->name, grant->value, strlen(grant->value));
    AUTO_JSON struct json *note = secret_cache_read_note(to->cache, to->name, id);

    if (!text_equal(json_get_string(note, "stamp"), stamp)) {
        json_free(note);
        note = new_broker_note(credentials, grant, id);
        AUTO_ERROR struct error error = {0};
        if ((grant->secret && !delivered_add_brokered(to->dir, note, &error)) ||
            !tell_broker(to, note, grant->value, &error)) {
            progress_say(to->progress, PROGRESS_WARNING, "%s is withheld: %s", grant->name,
                         error.message);
            return;
        }
        secret_cache_note(to->cache, to->name, id, json_copy(note));
    }
    env_set(&env->variables, grant->name, json_get_string(note, "placeholder"));
}

/* NULL for a secret that is gone, or that no header can hold. */
static const char *brokered_value(const struct secret *secret)
{
    const char *value = secret ? buffer_text(&secret->value) : NULL;

    return value && strlen(value) == secret->value.length ? value : NULL;
}

/* A file is only taken back, and its stamp sees that this happens once, so a login that is made in
 * the guest afterwards stays. */
static bool renew_entry(const struct recipient *to, const struct json *entry,
                        const struct secret *secret, struct error *error)
{
    const char *path = json_get_string(entry, "path");
    if (path)
        return secret ||
               put_file(to, path, &(struct buffer){0}, &(int64_t){S_IRUSR | S_IWUSR}, error);

    AUTO_JSON struct json *note = json_copy(entry);
    if (!tell_broker(to, note, brokered_value(secret), error))
        return false;
    secret_cache_note(to->cache, to->name, entry->key, STEAL(note));
    return true;
}

bool delivery_is_affected(const char *dir, const struct store *store, const char *name,
                          bool is_deleted)
{
    AUTO_FREE char *identity = store_identity(store);
    AUTO_JSON struct json *delivered = delivered_read(dir);

    for (size_t i = 0; i < delivered->count; i++)
        if (delivered_is_of(delivered->items[i], identity, name) &&
            (is_deleted || !json_get(delivered->items[i], "path")))
            return true;
    return false;
}

void delivery_tell_broker(const struct recipient *to, const struct store *store, const char *name,
                          const struct secret *secret)
{
    AUTO_FREE char *identity = store_identity(store);
    AUTO_JSON struct json *delivered = delivered_read(to->dir);

    for (size_t i = 0; i < delivered->count; i++) {
        AUTO_ERROR struct error left_to_the_renewal = {0};
        struct json *entry = delivered->items[i];

        if (delivered_is_of(entry, identity, name) && !json_get(entry, "path"))
            tell_broker(to, entry, brokered_value(secret), &left_to_the_renewal);
    }
}

void delivery_renew(const struct recipient *to, const struct store *store, const char *name,
                    const struct secret *secret)
{
    AUTO_FREE char *identity = store_identity(store);
    AUTO_JSON struct json *delivered = delivered_read(to->dir);

    for (size_t i = 0; i < delivered->count; i++) {
        AUTO_ERROR struct error error = {0};

        if (delivered_is_of(delivered->items[i], identity, name) &&
            !renew_entry(to, delivered->items[i], secret, &error) &&
            error.code != ERROR_UNAVAILABLE)
            progress_say(to->progress, PROGRESS_WARNING,
                         "%s may use the old value of %s until it is stopped: %s", to->name, name,
                         error.message);
    }
}

/* For a secret that another tool has deleted, or that was deleted while it was being delivered. */
static void take_back_missing(const struct credentials *credentials)
{
    const struct lookup *lookup = &credentials->lookup;

    for (size_t i = 0; !lookup->failure.code && i < lookup->asked.count; i++)
        if (!secret_list_find(&lookup->found, lookup->asked.items[i]))
            delivery_renew(&credentials->request.recipient, &credentials->store,
                           lookup->asked.items[i], NULL);
}

static bool deliver_file(const struct credentials *credentials, const struct grant *grant,
                         struct error *error)
{
    const struct recipient *to = &credentials->request.recipient;
    if (grant->kind == GRANT_FILE && credentials->asked_store &&
        !delivered_add_file(to->dir, credentials->lookup.store, grant->secret->name, grant->name,
                            error))
        return false;
    return put_file(to, grant->name, &grant->secret->value, &grant->mode, error);
}

static bool deliver_all(const struct credentials *credentials, struct command_env *env,
                        struct error *error)
{
    if (credentials->asked_store)
        take_back_missing(credentials);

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
    return true;
}

/* A change counts itself and then looks for the sandboxes that have the secret. A delivery records
 * what it gives and then looks at the count. So at least one of them sees the other. */
bool credentials_deliver(struct credentials *credentials, struct command_env *env,
                         struct error *error)
{
    const struct recipient *to = &credentials->request.recipient;
    bool has_changed;

    if (!grants_refresh(credentials, &has_changed, error))
        return false;
    do {
        command_env_clear(env);
        if (!deliver_all(credentials, env, error) ||
            !grants_refresh(credentials, &has_changed, error))
            return false;
    } while (has_changed);

    if (credentials->asked_store)
        secret_cache_remember(to->cache, to->name, &credentials->lookup);
    return true;
}
