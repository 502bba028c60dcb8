#include "daemon/bridge/bridge.h"

#include "common/env.h"
#include "daemon/bridge/agent_config.h"
#include "daemon/bridge/link.h"
#include "daemon/bridge/mcp_servers.h"
#include "daemon/lib/contract/bridge.h"

#define AGENT_VARIABLE "SSH_AUTH_SOCK"
#define NO_AGENT "there is no SSH agent to offer, since " AGENT_VARIABLE " is not set to a path"

/* What a dialog needs of the caller's session. */
static const char *const desktop_variables[] = {
    "DBUS_SESSION_BUS_ADDRESS", "DISPLAY",    "HOME",  "LANG", "PATH", "SSH_ASKPASS",
    "WAYLAND_DISPLAY",          "XAUTHORITY", "XDG_*", NULL,
};

/* NULL unless the plan offers one and this caller has one. */
static const char *agent_socket(const struct bridge_request *bridge)
{
    const char *path = env_get(&bridge->call->request->env, AGENT_VARIABLE);

    return bridge->plan->bridge.ssh_agent && path && path[0] == '/' ? path : NULL;
}

bool bridge_check(const struct bridge_request *bridge, struct error *error)
{
    const struct progress *progress = bridge->call->progress;
    const struct profile *profile = bridge->profile;

    if (bridge->plan->bridge.ssh_agent && !agent_socket(bridge)) {
        if (bridge->settings->values[SETTING_SSH_AGENT].source == SOURCE_FLAG)
            return error_set(error, ERROR_UNAVAILABLE,
                             NO_AGENT "; run `eval \"$(ssh-agent)\"` and `ssh-add`");
        progress_say(progress, PROGRESS_WARNING, NO_AGENT);
    }
    if (bridge->plan->bridge.mcp.count == 0)
        return true;
    if (profile->binary && !profile->mcp_entry)
        progress_say(progress, PROGRESS_WARNING,
                     "the profile %s has no mcpEntry, so add each MCP server to the agent "
                     "yourself, as the command `brig-guest " BRIDGE_GUEST_MCP " NAME`",
                     profile->name);

    AUTO_JSON struct json *mcp = mcp_servers_resolve(bridge, error);
    return mcp != NULL;
}

static struct json *describe_ssh(const struct bridge_request *bridge)
{
    AUTO_STRLIST struct strlist desktop = {0};
    struct json *ssh = json_new(JSON_OBJECT);

    env_copy(&desktop, &bridge->call->request->env, desktop_variables);
    json_set_string(ssh, "socket", agent_socket(bridge));
    json_set_int(ssh, "timeoutMs",
                 1000 * settings_number(bridge->settings, SETTING_APPROVAL_TIMEOUT));
    json_set(ssh, "desktop", json_new_strings(&desktop));
    return ssh;
}

/* Takes over `value`, which may be NULL. */
static struct json *offer(const struct bridge_request *bridge, const char *key, struct json *value,
                          struct error *error)
{
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);

    json_set_string(request, "op", BRIDGE_OFFER);
    if (value)
        json_set(request, key, value);
    return bridge_link_ask(bridge->dir, request, error);
}

/* The file may allow less now, or a secret be gone, so a failure leaves no server on offer. */
static struct json *offer_servers(const struct bridge_request *bridge, struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    struct json *mcp = mcp_servers_resolve(bridge, error);

    if (mcp)
        return offer(bridge, "mcp", mcp, error);
    json_free(offer(bridge, "mcp", json_new(JSON_OBJECT), &ignored));
    return NULL;
}

bool bridge_deliver(const struct bridge_request *bridge, struct command_env *env,
                    struct error *error)
{
    if (!plan_has_bridge(bridge->plan))
        return true;

    AUTO_JSON struct json *state =
        offer(bridge, "ssh", agent_socket(bridge) ? describe_ssh(bridge) : NULL, error);
    if (!state)
        return false;
    if (agent_socket(bridge))
        env_set(&env->variables, AGENT_VARIABLE, BRIDGE_GUEST_SOCKET);
    if (bridge->plan->bridge.mcp.count == 0)
        return true;

    if (!mcp_servers_are_current(bridge, json_get_string(state, "stamp"))) {
        json_free(state);
        state = offer_servers(bridge, error);
    }

    AUTO_STRLIST struct strlist names = {0};
    json_to_strings(json_get(state, "servers"), &names);
    return state && agent_config_deliver(bridge, &names, env, error);
}
