#include "common/fd.h"
#include "common/text.h"
#include "daemon/driver/builtin/host.h"
#include "daemon/driver/builtin/steps.h"
#include "daemon/lib/net_socket.h"
#include "daemon/lib/vm_assets.h"

enum {
    AT_BOTH_LEVELS = CAN_SEPARATE | CAN_NAME_PEERS | CAN_PUBLISH | CAN_FILTER_NETWORK | CAN_BROKER |
                     CAN_BRIDGE | CAN_DOCKER | CAN_AVOID_ROOT | CAN_LOCK_ROOT | CAN_CONFINE_ROOT |
                     CAN_MASK | CAN_WATCH_FILES | CAN_OVERLAY | CAN_FREEZE | CAN_PERSIST |
                     CAN_PASS_STATUS | CAN_FILTER_TERMINAL
};

static const struct {
    const char *controller;
    enum ability ability;
} limits[] = {
    {"memory", CAN_LIMIT_MEMORY},
    {"cpu", CAN_LIMIT_CPUS},
    {"pids", CAN_LIMIT_PIDS},
};

/* Many hosts give a user no cgroup, and a project's file that sizes its sandbox must still work
 * there. */
static bool offer_container(const struct sandbox_handle *handle, const struct json *basics,
                            struct runtime_offer *offer, struct error *error)
{
    offer->best_effort = CAN_LIMIT_ALL;
    for (size_t i = 0; i < ARRAY_COUNT(limits); i++)
        if (json_get_bool(json_get(basics, "limits"), limits[i].controller))
            offer->abilities |= limits[i].ability;
    return host_has_oci_runtime(handle, error);
}

static bool offer_vm(const struct sandbox_handle *handle, const char *boot_assets,
                     struct runtime_offer *offer, struct error *error)
{
    offer->abilities |= CAN_VM | CAN_LIMIT_ALL;
    offer->note = host_kvm_obstacle(handle);
    offer->emulated = offer->note != NULL;

    AUTO_FREE char *kernel = boot_assets ? assets_find_kernel(boot_assets, error) : NULL;
    return (!boot_assets || kernel) && host_has_vm_programs(handle, error);
}

bool builtin_probe(const struct sandbox_handle *handle, const struct settings *settings,
                   bool as_root, struct runtime_offer *offer, struct error *error)
{
    const char *wanted = settings_text(settings, SETTING_ISOLATION);
    const struct json *basics = host_basics(handle, error);

    (void)as_root;
    if (!basics)
        return false;

    offer->abilities = AT_BOTH_LEVELS;
    if (text_equal(wanted, "auto"))
        offer->note = host_vm_obstacle(handle);
    if (text_equal(wanted, "vm") || (text_equal(wanted, "auto") && !offer->note))
        return offer_vm(handle, settings_text(settings, SETTING_BOOT_ASSETS), offer, error);
    return offer_container(handle, basics, offer, error);
}

static bool publishes_on(const struct plan *plan, uint16_t host_port)
{
    AUTO_ERROR struct error ignored = {0};
    struct publication publication;

    for (size_t i = 0; plan && i < plan->network.publish.count; i++)
        if (publication_parse(plan->network.publish.items[i], &publication, &ignored) &&
            publication.host_port == host_port)
            return true;
    return false;
}

bool builtin_check(const struct plan *plan, const struct plan *running, struct error *error)
{
    for (size_t i = 0; i < plan->network.publish.count; i++) {
        const char *text = plan->network.publish.items[i];
        struct publication publication;

        if (!publication_parse(text, &publication, error))
            return false;
        if (publishes_on(running, publication.host_port))
            continue;

        AUTO_CLOSE int fd = net_socket_publish(&publication, error);
        if (fd < 0)
            return error_set(error, error->code, "cannot publish %s: %s; choose another host port",
                             text, error->message);
    }
    return true;
}
