#include "daemon/bridge/agent_config.h"

#include "common/env.h"
#include "common/text.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/contract/guest.h"

static char *make_config(const struct profile *profile, const struct strlist *names)
{
    AUTO_STRLIST struct strlist entries = {0};

    for (size_t i = 0; i < names->count; i++)
        strlist_take(&entries, text_replace(profile->mcp_entry, "{name}", names->items[i]));

    AUTO_FREE char *joined = strlist_join(&entries, ",");
    return text_replace(profile->mcp_config ? profile->mcp_config : "{entries}", "{entries}",
                        joined);
}

static bool put_file(const struct bridge_request *bridge, const char *config, struct error *error)
{
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);

    json_set_string(request, "op", BRIDGE_PUT_CONFIG);
    json_set_string(request, "contents", config);

    AUTO_JSON struct json *reply = bridge->control.ask(bridge->control.context, request, error);
    return reply || error_wrap(error, "cannot tell the agent of its MCP servers");
}

bool agent_config_deliver(const struct bridge_request *bridge, const struct strlist *names,
                          struct command_env *env, struct error *error)
{
    const struct profile *profile = bridge->profile;

    if (!profile->mcp_entry)
        return true;

    AUTO_FREE char *config = make_config(profile, names);
    const char *given = profile->mcp_file ? GUEST_DIR "/" BRIDGE_CONFIG_NAME : config;

    if (profile->mcp_variable)
        env_set(&env->variables, profile->mcp_variable, given);
    for (size_t i = 0; i < profile->mcp_args.count; i++)
        strlist_take(&env->agent_args, text_replace(profile->mcp_args.items[i], "{config}", given));
    return !profile->mcp_file || put_file(bridge, config, error);
}
