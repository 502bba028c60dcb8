/* What becomes of a plan that wants more than its runtime can do. */
#include "common/text.h"
#include "daemon/plan/make.h"

#define BUILTIN "BRIG_RUNTIME=builtin"

struct demand {
    bool asked;
    enum ability needs;
    const char *what; /* after "cannot" */
    const char *who_can;
};

struct preference {
    bool applies;
    enum ability needs;
    const char *what; /* after "not enforced:" */
};

static bool check_demands(const struct runtime_offer *offer, const struct settings *settings,
                          const struct plan *plan, struct error *error)
{
    const struct net_plan *net = &plan->network;
    const char *rootfs_type = plan->runtime.rootfs_type;
    AUTO_FREE char *other_root =
        text_printf("give a VM a %s root (BRIG_ROOTFS_TYPE)", rootfs_type ? rootfs_type : "");
    bool online = net->mode != NET_OFFLINE;
    const struct demand demands[] = {
        {text_equal(settings_text(settings, SETTING_ISOLATION), "vm"), CAN_VM,
         "run a sandbox in a VM (--isolation vm)", BUILTIN},
        {plan->runtime.window_title, CAN_WINDOW, "show a graphical profile's window",
         "BRIG_RUNTIME=hull with BRIG_HYPERVISOR=vz"},
        {plan->isolation == ISOLATION_VM && settings_chosen(settings, SETTING_ROOTFS_TYPE) &&
             !text_equal(rootfs_type, "virtiofs"),
         CAN_CHOOSE_ROOTFS, other_root, "BRIG_RUNTIME=hull"},
        {online && net->egress != EGRESS_OPEN, CAN_FILTER_NETWORK, "limit egress (--egress)",
         BUILTIN},
        {online && net->deny.count > 0, CAN_FILTER_NETWORK, "deny a host (--deny-host)", BUILTIN},
        {net->host_ports.count > 0, CAN_FILTER_NETWORK, "show one port of the host (--host-port)",
         BUILTIN},
        {net->publish.count > 0, CAN_PUBLISH, "publish a port (--publish)", "BRIG_RUNTIME=podman"},
        {!online && net->publish.count > 0, CAN_FILTER_NETWORK, "publish an offline sandbox's port",
         BUILTIN},
        {net->mode == NET_ISOLATED && settings_chosen(settings, SETTING_NETWORK), CAN_SEPARATE,
         "keep sandboxes from each other (--network isolated)", "BRIG_RUNTIME=podman"},
        {settings_chosen(settings, SETTING_MEM), CAN_LIMIT_MEMORY,
         "limit memory on this host (--memory)", BUILTIN " with --isolation vm"},
        {settings_chosen(settings, SETTING_CPUS), CAN_LIMIT_CPUS,
         "limit CPUs on this host (--cpus)", BUILTIN " with --isolation vm"},
        {!plan->sudo && !plan->run_as_root, CAN_LOCK_ROOT,
         "keep the agent from being root here (sudo: false)", BUILTIN},
        {plan->view.excludes.count > 0, CAN_MASK, "hide files from the guest's root (--exclude)",
         "BRIG_RUNTIME=podman"},
        {plan->bridge.ssh_agent, CAN_BRIDGE, "offer an SSH agent (--ssh-agent)", BUILTIN},
        {plan->bridge.mcp.count > 0, CAN_BRIDGE, "offer an MCP server (--mcp)", BUILTIN},
        {plan->docker, CAN_DOCKER, "give a sandbox a container engine of its own (--docker)",
         BUILTIN},
        {plan->view.review, CAN_FREEZE, "freeze a guest here, which --review needs", BUILTIN},
    };
    for (size_t i = 0; i < ARRAY_COUNT(demands); i++) {
        const struct demand *demand = &demands[i];
        if (demand->asked && !((offer->abilities | offer->best_effort) & demand->needs))
            return error_set(error, ERROR_UNSUPPORTED, "%s cannot %s; %s can", offer->name,
                             demand->what, demand->who_can);
    }
    return true;
}

static void name_preferences(struct plan *plan)
{
    const struct net_plan *net = &plan->network;
    bool has_view = plan->view.project || plan->view.mount_count > 0;
    const struct preference preferences[] = {
        {net->mode != NET_OFFLINE, CAN_FILTER_NETWORK,
         "keeping the guest from host and private addresses"},
        {net->mode == NET_ISOLATED, CAN_SEPARATE, "keeping sandboxes from each other"},
        {net->mode == NET_SHARED, CAN_NAME_PEERS, "reaching other sandboxes by name"},
        {net->publish.count > 0, CAN_FILTER_NETWORK, "publishing servers on the guest's loopback"},
        {true, CAN_LIMIT_MEMORY, "memory limit"},
        {true, CAN_LIMIT_CPUS, "CPU limit"},
        {true, CAN_LIMIT_PIDS, "process limit"},
        {!plan->run_as_root, CAN_AVOID_ROOT, "running the agent as an ordinary user"},
        {plan->sudo || plan->run_as_root, CAN_CONFINE_ROOT,
         "keeping the guest's root from leaving setuid-root files"},
        {has_view, CAN_MASK, "hiding and protecting files from the guest's root"},
        {has_view, CAN_WATCH_FILES, "hiding and protecting files that the host changes later"},
        {true, CAN_PERSIST, "keeping what was installed after a stop"},
        {true, CAN_PASS_STATUS, "exit statuses other than 0 and 1"},
        {true, CAN_FILTER_TERMINAL, "filtering terminal sequences"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(preferences); i++) {
        if (preferences[i].applies && !plan_can(plan, preferences[i].needs))
            strlist_add_unique(&plan->unenforced, preferences[i].what);
    }
}

static bool check_docker(const struct plan *plan, struct error *error)
{
    if (!plan->docker)
        return true;
    if (plan->isolation != ISOLATION_VM)
        return error_set(error, ERROR_UNSUPPORTED,
                         "--docker needs a VM: an engine makes namespaces and mounts, which a "
                         "container is refused because it shares the host's kernel; pass "
                         "--isolation vm, or --docker=off");
    if (!plan->sudo && !plan->run_as_root)
        return error_set(error, ERROR_UNSUPPORTED,
                         "--docker would let the agent be the guest's root, which profile %s "
                         "forbids (sudo: false); change that, or pass --docker=off",
                         plan->profile);
    return true;
}

static void name_unbrokered(struct plan *plan, const struct profile *profile)
{
    AUTO_STRLIST struct strlist exposed = {0};

    for (size_t i = 0; !plan_can(plan, CAN_BROKER) && i < profile->binding_count; i++)
        if (profile->bindings[i].hosts.count > 0)
            strlist_add(&exposed, profile->bindings[i].name);

    AUTO_FREE char *names = strlist_join(&exposed, " and ");
    if (exposed.count > 0)
        strlist_printf(&plan->unenforced, "the broker that keeps %s out of the guest", names);
}

bool plan_make_fit(struct plan *plan, const struct plan_sources *sources, struct error *error)
{
    if (!check_demands(sources->offer, sources->settings, plan, error) ||
        !check_docker(plan, error))
        return false;
    name_unbrokered(plan, sources->profile);
    name_preferences(plan);
    return true;
}
