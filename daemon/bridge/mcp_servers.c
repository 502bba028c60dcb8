#include "daemon/bridge/mcp_servers.h"

#include "common/env.h"
#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/bridge/mcp_file.h"
#include "daemon/bridge/toolhive.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/proxy_env.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* What any program needs in order to run and to reach the network. A server may show its whole
 * environment to the guest, so it gets no more of the caller's than this and what it names. */
static const char *const basic_variables[] = {
    "HOME",
    "LANG",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TMPDIR",
    "USER",
    "XDG_*",
    PROXY_ENV_ALL,
    "TZ",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    NULL,
};

static const char *const proxy_variables[] = {PROXY_ENV_URLS};

/* One server of the user's file, on its way to being a command. */
struct launch {
    const struct bridge_request *bridge;
    const struct mcp_server *server;
    const char *home;
    struct strlist env;
    struct strlist withheld;
};

static void launch_clear(struct launch *launch)
{
    strlist_clear(&launch->env);
    strlist_clear(&launch->withheld);
}

static bool read_secret(struct launch *launch, const char *name, struct error *error)
{
    const struct secret_reader *store = &launch->bridge->secrets;
    CLEANUP(secret_clear) struct secret secret = {0};

    if (!store->get(store->context, name, &secret, error))
        return error->code == ERROR_NOT_FOUND &&
               error_set(error, ERROR_NOT_FOUND,
                         "the secret %s is missing; run `brig secret create %s`", name, name);
    if (strlen(buffer_text(&secret.value)) != secret.value.length)
        return error_set(error, ERROR_INVALID, "the secret %s has a NUL byte in it", name);
    strlist_add(&launch->withheld, buffer_text(&secret.value));
    return true;
}

static bool read_variable(struct launch *launch, const char *name, struct error *error)
{
    const char *value = env_get(&launch->bridge->call->request->env, name);

    if (!value)
        return error_set(error, ERROR_NOT_FOUND, "the variable %s is not set; export it", name);
    strlist_add(&launch->withheld, value);
    return true;
}

/* Appends the name, the separator and the value. */
static bool add_value(struct launch *launch, const struct mcp_value *value, const char *separator,
                      struct strlist *list, struct error *error)
{
    const char *text = value->value;

    if (value->ref) {
        const char *secret = text_after(value->ref, REF_SECRET);

        if (!(secret ? read_secret(launch, secret, error)
                     : read_variable(launch, text_after(value->ref, REF_ENV), error)))
            return false;
        text = launch->withheld.items[launch->withheld.count - 1];
    }
    strlist_printf(list, "%s%s%s%s", value->name, separator, value->prefix ? value->prefix : "",
                   text);
    return true;
}

static bool make_env(struct launch *launch, struct error *error)
{
    AUTO_STRLIST struct strlist own = {0};

    env_copy(&launch->env, &launch->bridge->call->request->env, basic_variables);
    for (size_t i = 0; i < ARRAY_COUNT(proxy_variables); i++) {
        const char *proxy = env_get(&launch->env, proxy_variables[i]);

        if (proxy && strchr(proxy, '@'))
            strlist_add_unique(&launch->withheld, proxy);
    }
    for (size_t i = 0; i < launch->server->env_count; i++)
        if (!add_value(launch, &launch->server->env[i], "=", &own, error))
            return false;
    env_merge(&launch->env, &own);
    return true;
}

static bool add_headers(struct launch *launch, struct error *error)
{
    AUTO_STRLIST struct strlist headers = {0};

    for (size_t i = 0; i < launch->server->header_count; i++) {
        const struct mcp_value *header = &launch->server->headers[i];

        if (!add_value(launch, header, ": ", &headers, error))
            return false;
        if (strpbrk(headers.items[i], "\r\n"))
            return error_set(error, ERROR_INVALID, "the header %s has a line break in it",
                             header->name);
    }

    AUTO_FREE char *joined = strlist_join(&headers, "\n");
    env_set(&launch->env, BRIDGE_HEADERS_VARIABLE, joined);
    memory_wipe(joined, strlen(joined));
    return true;
}

/* It runs in the user's home, since a program such as npx obeys files in its directory, and the
 * caller's may be one that the guest can write. */
static bool add_server(struct json *servers, const char *name, const struct launch *launch,
                       const struct strlist *argv, struct error *error)
{
    if (json_get(servers, name))
        return error_set(error, ERROR_EXISTS, "another server on offer is named %s too; rename one",
                         name);

    struct json *server = json_add(servers, name, json_new(JSON_OBJECT));
    json_set(server, "argv", json_new_strings(argv));
    json_set(server, "env", json_new_strings(&launch->env));
    json_set_string(server, "cwd", launch->home);
    json_set(server, "tools", json_new_strings(&launch->server->tools));
    json_set(server, "also", json_new_strings(&launch->server->also));
    json_set(server, "withheld", json_new_strings(&launch->withheld));
    return true;
}

static bool add_command(struct json *servers, struct launch *launch, struct error *error)
{
    const struct strlist *command = &launch->server->command;
    const char *word = command->items[0];
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_FREE char *name = strchr(word, '/')
                               ? path_absolute(word, launch->home, launch->home, error)
                               : text_copy(word);
    char *program =
        name ? program_find(name, strchr(word, '/') ? NULL : word, &launch->env, error) : NULL;

    if (!program)
        return false;
    strlist_take(&argv, program);
    strlist_add_array(&argv, (const char *const *)command->items + 1);
    return add_server(servers, launch->server->name, launch, &argv, error);
}

static bool add_url(struct json *servers, const char *name, const char *url, struct launch *launch,
                    struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    char *program = path_find_helper("brig-mcp-http", error);

    if (!program)
        return false;
    strlist_take(&argv, program);
    env_set(&launch->env, BRIDGE_URL_VARIABLE, url);
    return add_server(servers, name, launch, &argv, error);
}

static bool add_group(struct json *servers, struct launch *launch, struct error *error)
{
    AUTO_JSON struct json *urls =
        toolhive_list(launch->server->toolhive, &launch->bridge->call->request->env, error);

    for (size_t i = 0; i < json_count(urls); i++)
        if (!add_url(servers, urls->items[i]->key, urls->items[i]->text, launch, error))
            return false;
    return urls != NULL;
}

static bool add_entry(struct json *servers, const struct bridge_request *bridge,
                      const struct mcp_server *server, struct error *error)
{
    const char *home = env_get(&bridge->call->request->env, "HOME");
    CLEANUP(launch_clear) struct launch launch = {bridge, server, home ? home : "/"};

    if (!make_env(&launch, error))
        return false;
    if (server->command.count > 0)
        return add_command(servers, &launch, error);
    return add_headers(&launch, error) &&
           (server->url ? add_url(servers, server->name, server->url, &launch, error)
                        : add_group(servers, &launch, error));
}

static char *stamp_file(const struct bridge_request *bridge)
{
    AUTO_FREE char *path = path_join(bridge->profile_dir, MCP_FILE);
    struct file_stamp stamp = file_stamp_of(path);

    return text_printf("%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%" PRId64 ";", stamp.device,
                       stamp.inode, stamp.size, stamp.changed_ns);
}

/* Each daemon counts only its own changes. */
static char *stamp_store(const struct bridge_request *bridge)
{
    return text_printf("%d:%" PRIu64, (int)getpid(), bridge->secrets.generation);
}

static bool names_secret(const struct mcp_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i].ref && text_after(values[i].ref, REF_SECRET))
            return true;
    return false;
}

struct json *mcp_servers_resolve(const struct bridge_request *bridge, struct error *error)
{
    /* Taken first, so that a change during the reading shows next time. */
    AUTO_FREE char *of_file = stamp_file(bridge);
    AUTO_FREE char *of_store = stamp_store(bridge);
    bool uses_store = false;
    AUTO_STRLIST struct strlist names = {0};
    AUTO_FREE char *path = path_join(bridge->profile_dir, MCP_FILE);
    AUTO_JSON struct json *servers = json_new(JSON_OBJECT);
    CLEANUP(mcp_file_clear) struct mcp_file file = {0};

    if (!mcp_file_read(&file, path, error))
        return NULL;
    for (size_t i = 0; i < bridge->plan->bridge.mcp.count; i++)
        strlist_add_unique(&names, bridge->plan->bridge.mcp.items[i]);
    for (size_t i = 0; i < names.count; i++) {
        const struct mcp_server *server = mcp_file_find(&file, names.items[i], error);

        if (!server) {
            error_wrap(error, "%s", path);
            return NULL;
        }
        if (!add_entry(servers, bridge, server, error)) {
            error_wrap(error, "cannot offer the MCP server %s", server->name);
            return NULL;
        }
        uses_store |= names_secret(server->env, server->env_count) ||
                      names_secret(server->headers, server->header_count);
    }

    AUTO_FREE char *stamp = text_printf("%s%s", of_file, uses_store ? of_store : "");
    struct json *mcp = json_new(JSON_OBJECT);
    json_set_string(mcp, "stamp", stamp);
    json_set(mcp, "servers", STEAL(servers));
    return mcp;
}

bool mcp_servers_are_current(const struct bridge_request *bridge, const char *stamp)
{
    AUTO_FREE char *of_file = stamp_file(bridge);
    AUTO_FREE char *of_store = stamp_store(bridge);
    const char *rest = stamp ? text_after(stamp, of_file) : NULL;

    return rest && (!*rest || text_equal(rest, of_store));
}
