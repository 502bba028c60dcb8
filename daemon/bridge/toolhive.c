#include "daemon/bridge/toolhive.h"

#include "common/child.h"
#include "common/program.h"
#include "daemon/bridge/mcp_file.h"

#define LISTING_MAX (4 * MIB)

enum {
    LIST_TIMEOUT_MS = 30000
};

static struct json *list_workloads(const char *group, const struct strlist *env,
                                   struct error *error)
{
    AUTO_FREE char *program = program_find("thv", "ToolHive", env, error);
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_BUFFER struct buffer out = {0};
    const struct child_spec spec = {&argv, env, "/", .timeout_ms = LIST_TIMEOUT_MS,
                                    .output_max = LISTING_MAX};

    if (!program)
        return NULL;
    STRLIST_ADD(&argv, program, "list", "--format", "json");
    strlist_printf(&argv, "--group=%s", group);
    return child_check(&spec, &out, error) ? json_parse(buffer_text(&out), out.length, error)
                                           : NULL;
}

static bool add_workloads(struct json *urls, const struct json *workloads, struct error *error)
{
    for (size_t i = 0; i < json_count(workloads); i++) {
        const char *name = json_get_string(workloads->items[i], "name");
        const char *url = json_get_string(workloads->items[i], "url");

        if (!name || !url)
            return error_set(error, ERROR_INVALID, "thv lists a server without a name or a URL");
        if (!mcp_file_check_name(name, error) || !mcp_file_check_url(url, error))
            return false;
        json_set_string(urls, name, url);
    }
    return urls->count > 0 ||
           error_set(error, ERROR_UNAVAILABLE, "none of its servers is running; see `thv list -a`");
}

struct json *toolhive_list(const char *group, const struct strlist *env, struct error *error)
{
    AUTO_JSON struct json *workloads = list_workloads(group, env, error);
    AUTO_JSON struct json *urls = json_new(JSON_OBJECT);

    if (workloads && add_workloads(urls, workloads, error))
        return STEAL(urls);
    error_wrap(error, "the ToolHive group %s", group);
    return NULL;
}
