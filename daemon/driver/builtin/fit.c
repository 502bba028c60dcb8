#include "common/text.h"
#include "daemon/driver/builtin/docker.h"
#include "daemon/driver/builtin/host.h"
#include "daemon/driver/builtin/steps.h"
#include "daemon/lib/vm_assets.h"

static const struct {
    const char *controller, *phrase;
} limits[] = {
    {"memory", "memory limit"},
    {"cpu", "CPU limit"},
    {"pids", "process limit"},
};

static bool fit_container(const struct instance *instance, const struct json *basics,
                          struct plan *plan, struct error *error)
{
    plan->isolation = ISOLATION_CONTAINER;
    for (size_t i = 0; i < ARRAY_COUNT(limits); i++)
        if (!json_get_bool(json_get(basics, "limits"), limits[i].controller))
            strlist_add(&plan->unenforced, limits[i].phrase);
    return host_oci_runtimes(instance, error) != NULL;
}

static bool fit_vm(const struct instance *instance, const struct settings *settings,
                   struct plan *plan, struct error *error)
{
    const char *rootfs_type = plan->runtime.rootfs_type;

    plan->isolation = ISOLATION_VM;
    plan->isolation_note = host_kvm_obstacle(instance);
    plan->emulated = plan->isolation_note != NULL;

    /* A profile's rootfsType is only a hint. */
    if (rootfs_type && !text_equal(rootfs_type, "virtiofs") &&
        settings_chosen(settings, SETTING_ROOTFS_TYPE))
        return error_set(error, ERROR_UNSUPPORTED,
                         "the built-in runtime cannot give a VM a %s root, since the host must "
                         "mount the root to hide and protect files in it; set BRIG_ROOTFS_TYPE to "
                         "virtiofs, or use hull",
                         rootfs_type);
    if (plan->runtime.boot_assets) {
        AUTO_FREE char *kernel = assets_find_kernel(plan->runtime.boot_assets, error);

        if (!kernel)
            return false;
    }
    return host_vm_programs(instance, error) != NULL;
}

bool builtin_fit(const struct instance *instance, const struct settings *settings,
                 struct plan *plan, struct error *error)
{
    const char *wanted = settings_text(settings, SETTING_ISOLATION);

    if (plan->runtime.window_title)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s needs a window, which only the hull runtime on macOS can show",
                         plan->profile);

    const struct json *basics = host_basics(instance, error);
    if (!basics)
        return false;
    if (text_equal(wanted, "auto"))
        plan->isolation_note = host_vm_obstacle(instance);
    if (text_equal(wanted, "vm") || (text_equal(wanted, "auto") && !plan->isolation_note))
        return fit_vm(instance, settings, plan, error) && docker_fit(plan, error);
    return fit_container(instance, basics, plan, error) && docker_fit(plan, error);
}
