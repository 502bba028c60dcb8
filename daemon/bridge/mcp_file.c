#include "daemon/bridge/mcp_file.h"

#include "common/suggest.h"
#include "common/text.h"
#include "daemon/config/profile.h"
#include "daemon/config/profile_rules.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/form.h"
#include "daemon/lib/secret.h"
#include "daemon/lib/url.h"
#include "daemon/lib/yaml.h"

#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

bool mcp_file_check_name(const char *name, struct error *error)
{
    size_t length = strspn(name, NAME_CHARACTERS);

    if (length > 0 && length <= MCP_NAME_MAX && name[length] == '\0')
        return true;
    return error_set(error, ERROR_INVALID,
                     "\"%s\" cannot be a name; use up to %d letters, digits, - and _", name,
                     MCP_NAME_MAX);
}

bool mcp_file_check_url(const char *url, struct error *error)
{
    return url_is_http(url) ||
           error_set(error, ERROR_INVALID, "a server's URL starts with http:// or https://");
}

static bool check_ref(const char *ref, struct error *error)
{
    if (text_after(ref, REF_ENV))
        return rule_variable(text_after(ref, REF_ENV), error);
    if (text_after(ref, REF_SECRET))
        return secret_check_name(text_after(ref, REF_SECRET), error);
    return error_set(error, ERROR_INVALID, "a ref is " REF_ENV "NAME or " REF_SECRET "NAME");
}

static bool check_tool(const char *pattern, struct error *error)
{
    const char *star = strchr(pattern, '*');

    return !star || star[1] == '\0' ||
           error_set(error, ERROR_INVALID, "in \"%s\", * can only come last", pattern);
}

static bool check_also(const char *word, struct error *error)
{
    return text_equal(word, "resources") || text_equal(word, "prompts") ||
           error_set(error, ERROR_INVALID, "\"%s\" is neither resources nor prompts", word);
}

static bool finish_value(void *record, const struct json *node, const void *root,
                         struct error *error)
{
    const struct mcp_value *value = record;

    (void)root;
    return !value->value != !value->ref ||
           yaml_fail(node, error, "%s needs either a value or a ref", value->name);
}

static const struct form_field value_fields[] = {
    {"name", FORM_TEXT, offsetof(struct mcp_value, name), "its name", .required = true,
     .check = mcp_file_check_name},
    {"value", FORM_TEXT, offsetof(struct mcp_value, value), "a literal value",
     .may_be_empty = true},
    {"ref", FORM_TEXT, offsetof(struct mcp_value, ref), "env.NAME or secrets.NAME",
     .check = check_ref},
    {"prefix", FORM_TEXT, offsetof(struct mcp_value, prefix), "text to put before the value"},
    {0},
};

static const struct form value_form = {"a variable or header", value_fields,
                                       sizeof(struct mcp_value), .finish = finish_value};

static bool finish_server(void *record, const struct json *node, const void *root,
                          struct error *error)
{
    const struct mcp_server *server = record;
    const struct mcp_file *file = root;
    bool has_command = server->command.count > 0;

    if (has_command + (server->url != NULL) + (server->toolhive != NULL) != 1)
        return yaml_fail(node, error, "%s needs one of command, url and toolhive", server->name);
    if (has_command && server->header_count > 0)
        return yaml_fail(node, error, "%s is a command, so it takes env and not headers",
                         server->name);
    if (!form_given(node, "tools"))
        return yaml_fail(node, error,
                         "%s needs tools, a list of those that the agent may call; [\"*\"] is all",
                         server->name);
    for (const struct mcp_server *earlier = file->servers; earlier < server; earlier++)
        if (text_equal(earlier->name, server->name))
            return yaml_fail(node, error, "there are two servers named %s", server->name);
    return true;
}

#define AT(member) offsetof(struct mcp_server, member)

static const struct form_field server_fields[] = {
    {"name", FORM_TEXT, AT(name), "what --mcp calls it", .required = true,
     .check = mcp_file_check_name},
    {"command", FORM_TEXTS, AT(command), "a stdio server's program and arguments",
     .may_be_empty = true},
    {"url", FORM_TEXT, AT(url), "an HTTP server's address", .check = mcp_file_check_url},
    {"toolhive", FORM_TEXT, AT(toolhive), "a ToolHive group"},
    {"env", FORM_RECORDS, AT(env), "variables for the server", .form = &value_form,
     .count_offset = AT(env_count)},
    {"headers", FORM_RECORDS, AT(headers), "headers for each request", .form = &value_form,
     .count_offset = AT(header_count)},
    {"tools", FORM_TEXTS, AT(tools), "the tools that may be called", .check = check_tool},
    {"also", FORM_TEXTS, AT(also), "resources, prompts, or both", .check = check_also},
    {0},
};

static const struct form server_form = {"a server", server_fields, sizeof(struct mcp_server),
                                        .finish = finish_server};

static const struct form_field file_fields[] = {
    {"version", FORM_NUMBER, offsetof(struct mcp_file, version), "of this file format", .min = 1,
     .max = 1},
    {"servers", FORM_RECORDS, offsetof(struct mcp_file, servers), "the servers",
     .form = &server_form, .count_offset = offsetof(struct mcp_file, server_count)},
    {0},
};

static const struct form file_form = {"a list of MCP servers", file_fields,
                                      sizeof(struct mcp_file)};

bool mcp_file_read(struct mcp_file *file, const char *path, struct error *error)
{
    struct json *document = yaml_read_file(path, error);

    *file = (struct mcp_file){0};
    if (!document)
        return error_forgive(error, ERROR_NOT_FOUND);

    bool is_sound = json_is(document, JSON_NULL) || form_read(&file_form, document, file, error);
    file->document = document;
    return is_sound || error_wrap(error, "%s", path);
}

void mcp_file_clear(struct mcp_file *file)
{
    json_release(&file->document);
    form_clear(&file_form, file);
}

const struct mcp_server *mcp_file_find(const struct mcp_file *file, const char *name,
                                       struct error *error)
{
    struct suggestion guess = {.typed = name};

    for (size_t i = 0; i < file->server_count; i++) {
        if (text_equal(file->servers[i].name, name))
            return &file->servers[i];
        suggestion_offer(&guess, file->servers[i].name);
    }
    error_set(error, ERROR_NOT_FOUND, "no MCP server is named \"%s\"%s", name,
              guess.best ? "" : "; add it under \"servers\"");
    suggestion_explain(&guess, error);
    return NULL;
}
