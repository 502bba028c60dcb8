#include "daemon/bridge/bridge.h"

#include "common/env.h"
#include "daemon/bridge/agent_config.h"
#include "daemon/bridge/link.h"
#include "daemon/bridge/mcp_servers.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/sandbox/lifecycle.h"

#define AGENT_VARIABLE "SSH_AUTH_SOCK"
#define NO_AGENT "there is no SSH agent to offer, since " AGENT_VARIABLE " is not set to a path"

/* What a dialog needs of the caller's session. */
static const char *const desktop_variables[] = {
    "DBUS_SESSION_BUS_ADDRESS", "DISPLAY",    "HOME",  "LANG", "PATH", "SSH_ASKPASS",
    "WAYLAND_DISPLAY",          "XAUTHORITY", "XDG_*", NULL,
};

/* NULL unless the plan offers one and this caller has one. */
static const char *agent_socket(const struct target *target)
{
    const char *path = env_get(&target->call->request->env, AGENT_VARIABLE);

    return target->plan.bridge.ssh_agent && path && path[0] == '/' ? path : NULL;
}

bool bridge_check(const struct target *target, struct error *error)
{
    const struct progress *progress = target->call->progress;
    const struct profile *profile = target->profile;

    if (target->plan.bridge.ssh_agent && !agent_socket(target)) {
        if (target->settings.values[SETTING_SSH_AGENT].source == SOURCE_FLAG)
            return error_set(error, ERROR_UNAVAILABLE,
                             NO_AGENT "; run `eval \"$(ssh-agent)\"` and `ssh-add`");
        progress_say(progress, PROGRESS_WARNING, NO_AGENT);
    }
    if (!bridge_plan_has_mcp(&target->plan.bridge))
        return true;
    if (profile->binary && !profile->mcp_entry)
        progress_say(progress, PROGRESS_WARNING,
                     "the profile %s has no mcpEntry, so add each MCP server to the agent "
                     "yourself, as the command `brig-guest " BRIDGE_GUEST_MCP " NAME`",
                     profile->name);

    AUTO_JSON struct json *mcp = mcp_servers_resolve(target, error);
    return mcp != NULL;
}

static struct json *describe_ssh(const struct target *target)
{
    AUTO_STRLIST struct strlist desktop = {0};
    struct json *ssh = json_new(JSON_OBJECT);

    env_copy(&desktop, &target->call->request->env, desktop_variables);
    json_set_string(ssh, "socket", agent_socket(target));
    json_set_int(ssh, "timeoutMs",
                 1000 * settings_number(&target->settings, SETTING_APPROVAL_TIMEOUT));
    json_set(ssh, "desktop", json_new_strings(&desktop));
    return ssh;
}

/* Takes over `value`, which may be NULL. */
static struct json *offer(const struct target *target, const char *key, struct json *value,
                          struct error *error)
{
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);

    json_set_string(request, "op", BRIDGE_OFFER);
    if (value)
        json_set(request, key, value);
    return bridge_link_ask(target->dir, request, error);
}

/* The file may allow less now, or a secret be gone, so a failure leaves no server on offer. */
static struct json *offer_servers(const struct target *target, struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    struct json *mcp = mcp_servers_resolve(target, error);

    if (mcp)
        return offer(target, "mcp", mcp, error);
    json_free(offer(target, "mcp", json_new(JSON_OBJECT), &ignored));
    return NULL;
}

bool bridge_deliver(const struct target *target, struct command_env *env, struct error *error)
{
    if (!bridge_plan_is_used(&target->plan.bridge))
        return true;

    AUTO_JSON struct json *state =
        offer(target, "ssh", agent_socket(target) ? describe_ssh(target) : NULL, error);
    if (!state)
        return false;
    if (agent_socket(target))
        env_set(&env->variables, AGENT_VARIABLE, BRIDGE_GUEST_SOCKET);
    if (!bridge_plan_has_mcp(&target->plan.bridge))
        return true;

    if (!mcp_servers_are_current(target, json_get_string(state, "stamp"))) {
        json_free(state);
        state = offer_servers(target, error);
    }

    AUTO_STRLIST struct strlist names = {0};
    json_to_strings(json_get(state, "servers"), &names);
    return state && agent_config_deliver(target, &names, env, error);
}
