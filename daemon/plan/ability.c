#include "daemon/plan/ability.h"

#include "common/text.h"

/* No external runtime has this one. */
#define BUILTIN_ONLY (1U << 31)

#define BUILTIN "BRIG_RUNTIME=builtin"

struct demand {
    bool asked;
    unsigned needs;
    const char *what; /* after "cannot" */
    const char *who_can;
};

struct preference {
    bool applies;
    unsigned needs;
    const char *what; /* after "not enforced:" */
};

static bool check_demands(const char *runtime, unsigned abilities, const struct settings *settings,
                          const struct plan *plan, struct error *error)
{
    const struct net_plan *net = &plan->network;
    bool online = net->mode != NET_OFFLINE;
    const struct demand demands[] = {
        {text_equal(settings_text(settings, SETTING_ISOLATION), "vm"), CAN_VM,
         "run a sandbox in a VM (--isolation vm)", BUILTIN},
        {plan->runtime.window_title, CAN_WINDOW, "show a graphical profile's window",
         "BRIG_RUNTIME=hull with BRIG_HYPERVISOR=vz"},
        {online && net->egress != EGRESS_OPEN, BUILTIN_ONLY, "limit egress (--egress)", BUILTIN},
        {online && net->deny.count > 0, BUILTIN_ONLY, "deny a host (--deny-host)", BUILTIN},
        {net->host_ports.count > 0, BUILTIN_ONLY, "show one port of the host (--host-port)",
         BUILTIN},
        {net->publish.count > 0, CAN_PUBLISH, "publish a port (--publish)", "BRIG_RUNTIME=podman"},
        {!online && net->publish.count > 0, BUILTIN_ONLY, "publish an offline sandbox's port",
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
        {plan->bridge.ssh_agent, BUILTIN_ONLY, "offer an SSH agent (--ssh-agent)", BUILTIN},
        {bridge_plan_has_mcp(&plan->bridge), BUILTIN_ONLY, "offer an MCP server (--mcp)", BUILTIN},
        {plan->docker, BUILTIN_ONLY, "give a sandbox a container engine of its own (--docker)",
         BUILTIN},
        {plan->view.review, CAN_REVIEW, "freeze a guest here, which --review needs", BUILTIN},
    };
    for (size_t i = 0; i < ARRAY_COUNT(demands); i++) {
        const struct demand *demand = &demands[i];
        if (demand->asked && !(abilities & demand->needs))
            return error_set(error, ERROR_UNSUPPORTED, "%s cannot %s; %s can", runtime,
                             demand->what, demand->who_can);
    }
    return true;
}

static void name_preferences(unsigned abilities, struct plan *plan)
{
    const struct net_plan *net = &plan->network;
    bool has_view = plan->view.project || plan->view.mount_count > 0;
    const struct preference preferences[] = {
        {net->mode != NET_OFFLINE, BUILTIN_ONLY,
         "keeping the guest from host and private addresses"},
        {net->mode == NET_ISOLATED, CAN_SEPARATE, "keeping sandboxes from each other"},
        {net->mode == NET_SHARED, CAN_NAME_PEERS, "reaching other sandboxes by name"},
        {net->publish.count > 0, BUILTIN_ONLY, "publishing servers on the guest's loopback"},
        {true, CAN_LIMIT_MEMORY, "the memory limit"},
        {true, CAN_LIMIT_CPUS, "the CPU limit"},
        {true, CAN_LIMIT_PIDS, "the process limit"},
        {!plan->run_as_root, CAN_AVOID_ROOT, "running the agent as an ordinary user"},
        {plan->sudo || plan->run_as_root, CAN_CONFINE_ROOT,
         "keeping the guest's root from leaving setuid-root files"},
        {has_view, CAN_MASK, "hiding and protecting files from the guest's root"},
        {has_view, BUILTIN_ONLY, "hiding and protecting files that the host changes later"},
        {true, CAN_PERSIST, "keeping what was installed after a stop"},
        {true, CAN_PASS_STATUS, "exit statuses other than 0 and 1"},
        {true, BUILTIN_ONLY, "filtering terminal sequences"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(preferences); i++) {
        if (preferences[i].applies && !(abilities & preferences[i].needs))
            strlist_add_unique(&plan->unenforced, preferences[i].what);
    }
}

bool ability_fit(const char *runtime, unsigned abilities, const struct settings *settings,
                 struct plan *plan, struct error *error)
{
    if (!check_demands(runtime, abilities, settings, plan, error))
        return false;
    plan->isolation = abilities & CAN_VM ? ISOLATION_VM : ISOLATION_CONTAINER;
    name_preferences(abilities, plan);
    return true;
}
