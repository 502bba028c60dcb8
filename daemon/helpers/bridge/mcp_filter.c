#include "daemon/helpers/bridge/mcp_filter.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define WITHHELD_MARK "[withheld]"

enum {
    CLI_NAME_MAX = 128,

    /* A shorter value, such as "true", is no secret and would spoil ordinary text. */
    WITHHELD_LENGTH_MIN = 8,
};

/* All that the guest may send. Its capabilities are not passed on: with `roots`, it could tell a
 * file server which of the host's directories to serve. */
static const struct method {
    const char *name;
    const char *feature; /* what the server's "also" must have */
    const char *params[3];
} methods[] = {
    {"initialize", NULL, {"protocolVersion", "clientInfo"}},
    {"notifications/initialized"},
    {"notifications/cancelled", NULL, {"requestId", "reason"}},
    {"ping"},
    {"logging/setLevel", NULL, {"level"}},
    {"tools/list", NULL, {"cursor"}},
    {"tools/call", NULL, {"name", "arguments"}},
    {"resources/list", "resources", {"cursor"}},
    {"resources/templates/list", "resources", {"cursor"}},
    {"resources/read", "resources", {"uri"}},
    {"resources/subscribe", "resources", {"uri"}},
    {"resources/unsubscribe", "resources", {"uri"}},
    {"prompts/list", "prompts", {"cursor"}},
    {"prompts/get", "prompts", {"name", "arguments"}},
};

void mcp_verdict_clear(struct mcp_verdict *verdict)
{
    json_release(&verdict->to_server);
    json_release(&verdict->to_guest);
    memory_release(&verdict->tool);
}

/* A trailing `*` matches a prefix. */
static bool list_has(const struct json *patterns, const char *name)
{
    for (size_t i = 0; name && i < json_count(patterns); i++) {
        const struct json *pattern = patterns->items[i];

        if (text_ends_with(pattern->text, "*")
                ? strncmp(name, pattern->text, pattern->length - 1) == 0
                : text_equal(name, pattern->text))
            return true;
    }
    return false;
}

static bool allows_tool(const struct json *server, const struct json *tool)
{
    return list_has(json_get(server, "tools"), json_get_string(tool, "name"));
}

static bool allows_feature(const struct json *server, const char *feature)
{
    return list_has(json_get(server, "also"), feature);
}

static const struct method *find_method(const struct json *server, const char *name)
{
    for (const struct method *method = methods; method < methods + ARRAY_COUNT(methods); method++)
        if (text_equal(method->name, name))
            return !method->feature || allows_feature(server, method->feature) ? method : NULL;
    return NULL;
}

static struct json *rebuild(const struct method *method, struct json *message)
{
    struct json *given = json_get(message, "params");
    struct json *rebuilt = rpc_new_message(json_get(message, "id"));
    struct json *progress = json_get(json_get(given, "_meta"), "progressToken");

    json_set_string(rebuilt, "method", method->name);
    struct json *params = json_set(rebuilt, "params", json_new(JSON_OBJECT));
    for (const char *const *key = method->params; *key; key++)
        if (json_get(given, *key))
            json_set(params, *key, json_take(given, *key));
    if (progress)
        json_set(json_ensure(params, "_meta", JSON_OBJECT), "progressToken", json_copy(progress));
    if (text_equal(method->name, "initialize"))
        json_ensure(params, "capabilities", JSON_OBJECT);
    return rebuilt;
}

/* A notification gets no answer. */
static struct json *refuse(const struct json *message, enum rpc_error code, const char *text)
{
    const struct json *id = json_get(message, "id");

    return id ? rpc_new_error(id, code, text) : NULL;
}

static struct mcp_verdict judge_request(const struct json *server, struct json *message)
{
    const struct method *method = find_method(server, json_get_string(message, "method"));
    const struct json *params = json_get(message, "params");
    struct mcp_verdict verdict = {0};

    if (method && text_equal(method->name, "tools/call")) {
        const char *name = json_get_string(params, "name");
        verdict.tool = name ? text_slice(name, strnlen(name, CLI_NAME_MAX)) : text_copy("");
    }
    if (!server)
        verdict.to_guest = refuse(message, RPC_INVALID_REQUEST, "brig offers no such server here");
    else if (!method)
        verdict.to_guest = refuse(message, RPC_METHOD_NOT_FOUND, "brig does not pass this on");
    else if (verdict.tool && !allows_tool(server, params))
        verdict.to_guest = refuse(message, RPC_INVALID_PARAMS, "brig does not allow this tool");
    else
        verdict.to_server = rebuild(method, message);
    return verdict;
}

struct mcp_verdict mcp_filter_guest(const struct json *server, const char *line, size_t length)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *message = json_parse(line, length, &error);

    if (!message)
        return (struct mcp_verdict){.to_guest =
                                        rpc_new_error(NULL, RPC_PARSE_ERROR, error.message)};
    if (!json_is(message, JSON_OBJECT))
        return (struct mcp_verdict){
            .to_guest = rpc_new_error(NULL, RPC_INVALID_REQUEST, "send one object a line")};

    /* The guest is asked nothing, so it has nothing to answer. */
    return json_get(message, "method") ? judge_request(server, message) : (struct mcp_verdict){0};
}

static void withhold(const struct json *value, char **string, size_t *length)
{
    struct buffer text = {0};
    const char *rest = *string, *end = rest + *length, *found;

    while ((found = memmem(rest, end - rest, value->text, value->length))) {
        buffer_add(&text, rest, found - rest);
        buffer_add_text(&text, WITHHELD_MARK);
        rest = found + value->length;
    }
    if (text.length == 0)
        return;
    buffer_add(&text, rest, end - rest);
    memory_wipe(*string, *length);
    free(*string);
    *length = text.length;
    *string = buffer_steal(&text);
}

void mcp_filter_withhold(const struct json *server, struct json *tree)
{
    const struct json *values = json_get(server, "withheld");

    for (size_t i = 0; i < json_count(values); i++) {
        if (values->items[i]->length < WITHHELD_LENGTH_MIN)
            continue;
        if (tree->key)
            withhold(values->items[i], &tree->key, &(size_t){strlen(tree->key)});
        if (json_is(tree, JSON_STRING))
            withhold(values->items[i], &tree->text, &tree->length);
    }
    for (size_t i = 0; i < json_count(tree); i++)
        mcp_filter_withhold(server, tree->items[i]);
}

static void trim_tools(const struct json *server, struct json *result)
{
    if (!json_get(result, "tools"))
        return;

    AUTO_JSON struct json *all = json_take(result, "tools");
    struct json *allowed = json_set(result, "tools", json_new(JSON_ARRAY));
    for (size_t i = 0; json_is(all, JSON_ARRAY) && i < all->count; i++)
        if (allows_tool(server, all->items[i]))
            json_push(allowed, json_copy(all->items[i]));
}

static void trim_capabilities(const struct json *server, struct json *result)
{
    if (!json_is(json_get(result, "capabilities"), JSON_OBJECT))
        return;

    AUTO_JSON struct json *all = json_take(result, "capabilities");
    struct json *allowed = json_set(result, "capabilities", json_new(JSON_OBJECT));
    for (size_t i = 0; i < all->count; i++) {
        const char *name = all->items[i]->key;

        if (text_equal(name, "tools") || text_equal(name, "logging") ||
            allows_feature(server, name))
            json_add(allowed, name, json_copy(all->items[i]));
    }
}

static struct json *answer_server(const struct json *request)
{
    if (!text_equal(json_get_string(request, "method"), "ping"))
        return refuse(request, RPC_METHOD_NOT_FOUND, "brig passes no request on to a sandbox");

    struct json *answer = rpc_new_message(json_get(request, "id"));
    json_ensure(answer, "result", JSON_OBJECT);
    return answer;
}

struct mcp_verdict mcp_filter_server(const struct json *server, const char *line, size_t length)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *message = json_parse(line, length, &error);

    /* What cannot be read cannot be judged. Some servers print their own log here. */
    if (!server || !json_get(message, "jsonrpc"))
        return (struct mcp_verdict){0};
    if (json_get(message, "method") && json_get(message, "id"))
        return (struct mcp_verdict){.to_server = answer_server(message)};

    trim_tools(server, json_get(message, "result"));
    trim_capabilities(server, json_get(message, "result"));
    mcp_filter_withhold(server, message);
    return (struct mcp_verdict){.to_guest = STEAL(message)};
}
