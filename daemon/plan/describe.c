#include "daemon/plan/describe.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/plan/fields.h"

enum {
    DESCRIBED_ENTRIES_MAX = 6
};

static void describe_list(struct buffer *out, const char *label, const struct strlist *list)
{
    for (size_t i = 0; i < list->count && i < DESCRIBED_ENTRIES_MAX; i++)
        buffer_printf(out, "%s%s", i == 0 ? label : ", ", list->items[i]);
    if (list->count > DESCRIBED_ENTRIES_MAX)
        buffer_printf(out, " and %zu more", list->count - DESCRIBED_ENTRIES_MAX);
}

char *plan_describe_network(const struct net_plan *plan)
{
    struct buffer out = {0};

    buffer_add_text(&out, net_mode_names[plan->mode]);
    if (plan->mode != NET_OFFLINE) {
        buffer_printf(&out, ", %s egress", net_egress_names[plan->egress]);
        describe_list(&out, "; also ", &plan->allow);
        describe_list(&out, "; never ", &plan->deny);
    }
    describe_list(&out, "; host port ", &plan->host_ports);
    describe_list(&out, "; publishes ", &plan->publish);
    return buffer_steal(&out);
}

char *plan_describe_view(const struct view_plan *plan)
{
    AUTO_STRLIST struct strlist parts = {0};
    if (plan->project)
        strlist_printf(&parts, "%s%s", plan->project,
                       plan->review ? " (a private copy, for review)" : "");
    for (size_t i = 0; i < plan->mount_count; i++)
        strlist_printf(&parts, "%s (%s)", plan->mounts[i].path,
                       plan->mounts[i].read_only ? "read-only" : "writable");
    if (parts.count == 0)
        return NULL;
    if (plan->shares_caches)
        strlist_add(&parts, "shared package caches");
    for (size_t i = 0; i < plan->exposed.count; i++) {
        const char *inner =
            plan->project ? path_within(plan->exposed.items[i], plan->project) : NULL;
        strlist_printf(&parts, "exposing %s", inner && *inner ? inner : plan->exposed.items[i]);
    }
    return strlist_join(&parts, ", ");
}

char *plan_describe_bridge(const struct bridge_plan *plan)
{
    AUTO_STRLIST struct strlist parts = {0};
    AUTO_FREE char *servers = strlist_join(&plan->mcp, ", ");

    if (plan->ssh_agent)
        strlist_add(&parts, "your SSH agent, with each signature approved");
    if (plan->mcp.count > 0)
        strlist_printf(&parts, "MCP: %s", servers);
    return parts.count > 0 ? strlist_join(&parts, "; ") : NULL;
}
