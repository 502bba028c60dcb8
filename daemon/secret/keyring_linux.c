/* The Secret Service, by way of brig-keyring. In a process of its own, libsecret's threads and
 * libraries stay out of brigd, each caller can have its own bus, and a deadline is a kill. */
#include "common/child.h"
#include "common/env.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/secret/store.h"
#include "proto/reply.h"

#include <unistd.h>

#define BUS_ADDRESS "DBUS_SESSION_BUS_ADDRESS"
#define RUNTIME_DIR "XDG_RUNTIME_DIR"

static bool has_bus(const struct strlist *env)
{
    if (env_get(env, BUS_ADDRESS))
        return true;
    if (!env_get(env, RUNTIME_DIR))
        return false;
    AUTO_FREE char *socket = path_join(env_get(env, RUNTIME_DIR), "bus");
    return access(socket, F_OK) == 0;
}

static bool run_helper(const struct strlist *caller_env, const struct json *request,
                       struct buffer *answer, struct error *error)
{
    char *helper = path_find_helper("brig-keyring", error);
    if (!helper)
        return false;
    AUTO_STRLIST struct strlist argv = {0};
    strlist_take(&argv, helper);
    AUTO_STRLIST struct strlist env = {0};
    env_copy(&env, caller_env, (const char *const[]){BUS_ADDRESS, RUNTIME_DIR, NULL});
    AUTO_SECRET struct buffer input = {0};
    json_write_line(request, &input);

    struct child_spec spec = {&argv, &env, .timeout_ms = STORE_TIMEOUT_MS, .input = &input};
    if (child_check(&spec, answer, error))
        return true;
    if (error->code == ERROR_TIMEOUT)
        return error_set(error, ERROR_TIMEOUT,
                         "the keyring did not answer within %d seconds; restart its service, or "
                         "log out and in again",
                         STORE_TIMEOUT_MS / 1000);
    return false;
}

static struct json *new_request(const char *op)
{
    struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", op);
    return request;
}

/* Appends the reply's secrets to `found`, which may be NULL if the op has none. */
static bool ask(const struct strlist *env, const struct json *request, struct secret_list *found,
                struct error *error)
{
    if (!has_bus(env))
        return error_set(error, ERROR_UNAVAILABLE,
                         "there is no keyring: this session has no D-Bus");

    AUTO_SECRET struct buffer answer = {0};
    if (!run_helper(env, request, &answer, error))
        return false;
    AUTO_JSON struct json *reply = json_parse(buffer_text(&answer), answer.length, error);
    if (!reply || !reply_check(reply, error))
        return false;

    const struct json *secrets = json_get(reply, "secrets");
    for (size_t i = 0; found && i < json_count(secrets); i++)
        secret_from_json(secret_list_push(found), secrets->items[i]);
    return true;
}

static bool ask_store(const struct store *store, const struct json *request,
                      struct secret_list *found, struct error *error)
{
    if (ask(store->env, request, found, error))
        return true;
    if (error->code == ERROR_UNAVAILABLE)
        error_set(error, error->code, "%s; BRIG_SECRET_STORE=file keeps secrets in files instead",
                  error->message);
    return false;
}

static char *describe_keyring(const struct store *store)
{
    (void)store;
    return text_copy("the Secret Service");
}

static bool read_keyring(const struct store *store, const struct strlist *names,
                         struct secret_list *found, struct error *error)
{
    AUTO_JSON struct json *request = new_request("read");
    json_add(request, "names", json_new_strings(names));
    return ask_store(store, request, found, error);
}

static bool list_keyring(const struct store *store, struct secret_list *found, struct error *error)
{
    AUTO_JSON struct json *request = new_request("list");
    return ask_store(store, request, found, error);
}

static bool write_keyring(const struct store *store, const struct secret *secret,
                          struct error *error)
{
    AUTO_JSON struct json *request = new_request("write");
    json_add(request, "secret", secret_to_json(secret));
    return ask_store(store, request, NULL, error);
}

static bool remove_from_keyring(const struct store *store, const char *name, struct error *error)
{
    AUTO_JSON struct json *request = new_request("remove");
    json_set_string(request, "name", name);
    return ask_store(store, request, NULL, error);
}

const struct store_backend keyring_backend = {describe_keyring, read_keyring, list_keyring,
                                              write_keyring, remove_from_keyring};

bool keyring_read_foreign(const struct strlist *env, const char *service, const char *account,
                          struct buffer *value, struct error *error)
{
    AUTO_JSON struct json *request = new_request("foreign");
    json_set_string(request, "service", service);
    json_set_string(request, "account", account);
    CLEANUP(secret_list_clear) struct secret_list found = {0};
    if (!ask(env, request, &found, error))
        return false;
    if (!found.count)
        return error_set(error, ERROR_NOT_FOUND, "the keyring has no item for %s", service);
    buffer_add(value, found.items[0].value.data, found.items[0].value.length);
    return true;
}
