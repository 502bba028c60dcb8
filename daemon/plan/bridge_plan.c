#include "daemon/plan/bridge_plan.h"

#include "daemon/config/settings.h"

struct bridge_plan bridge_plan_make(const struct settings *settings)
{
    return (struct bridge_plan){
        .ssh_agent = settings_on(settings, SETTING_SSH_AGENT),
        .mcp = settings_list(settings, SETTING_MCP),
    };
}

bool bridge_plan_has_mcp(const struct bridge_plan *plan)
{
    return plan->mcp && plan->mcp->count > 0;
}

bool bridge_plan_is_used(const struct bridge_plan *plan)
{
    return plan->ssh_agent || bridge_plan_has_mcp(plan);
}

struct json *bridge_plan_to_json(const struct bridge_plan *plan)
{
    if (!bridge_plan_is_used(plan))
        return json_new(JSON_NULL);

    struct json *json = json_new(JSON_OBJECT);
    json_set_bool(json, "sshAgent", plan->ssh_agent);
    json_set(json, "mcp", json_new_strings(plan->mcp));
    return json;
}

char *bridge_plan_describe(const struct bridge_plan *plan)
{
    AUTO_STRLIST struct strlist parts = {0};

    if (plan->ssh_agent)
        strlist_add(&parts, "your SSH agent, with each signature approved");
    if (bridge_plan_has_mcp(plan)) {
        AUTO_FREE char *names = strlist_join(plan->mcp, ", ");
        strlist_printf(&parts, "MCP: %s", names);
    }
    return parts.count > 0 ? strlist_join(&parts, "; ") : NULL;
}
