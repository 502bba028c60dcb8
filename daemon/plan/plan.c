#include "daemon/plan/plan.h"

enum {
    PIDS_MAX = 8192
};

static struct runtime_plan runtime_plan_make(const struct profile *profile,
                                             const struct settings *settings)
{
    const char *title = settings_text(settings, SETTING_TITLE);
    return (struct runtime_plan){
        .name = settings_text(settings, SETTING_RUNTIME),
        .pull = settings_text(settings, SETTING_PULL),
        .containerd_runtime = settings_text(settings, SETTING_CONTAINERD_RUNTIME),
        .hypervisor = settings_text(settings, SETTING_HYPERVISOR),
        .gateway_socket = settings_text(settings, SETTING_GATEWAY_SOCK),
        .rootfs_type = settings_text(settings, SETTING_ROOTFS_TYPE),
        .boot_assets = settings_text(settings, SETTING_BOOT_ASSETS),
        .boot_assets_ref = settings_text(settings, SETTING_BOOT_ASSETS_REF),
        .window_title = profile->kind != PROFILE_GUI ? NULL
                        : title                      ? title
                                                     : profile->name,
        .generic_boot = profile->generic_boot,
        .env_in_argv = settings_on(settings, SETTING_ENV_ARGV),
        .ready_timeout_ms = 1000 * settings_number(settings, SETTING_READY_TIMEOUT),
    };
}

bool plan_make(struct plan *plan, const struct plan_sources *sources, struct error *error)
{
    const struct profile *profile = sources->profile;
    const struct settings *settings = sources->settings;
    int64_t cpus = settings_number(settings, SETTING_CPUS);
    *plan = (struct plan){
        .sandbox = sources->sandbox,
        .profile = profile->name,
        .runtime = runtime_plan_make(profile, settings),
        .image = settings_text(settings, SETTING_IMAGE),
        .memory_mb = settings_number(settings, SETTING_MEM),
        .cpus = cpus < sources->host_cpus ? cpus : sources->host_cpus,
        .pids_max = PIDS_MAX,
        .workspace = sources->workspace,
        .guest_home = profile->guest_home,
        .run_as_root = profile->run_as_root,
        .sudo = profile->sudo,
        .docker = settings_on(settings, SETTING_DOCKER),
        .volumes = profile->volumes,
        .volume_count = profile->volume_count,
        .bridge = bridge_plan_make(settings),
    };
    if (profile->unpublished && !settings_chosen(settings, SETTING_IMAGE))
        return error_set(error, ERROR_UNAVAILABLE,
                         "%s has no published image; build one and name it with --image",
                         profile->name);
    credential_plan_make(&plan->credentials, profile, settings, &plan->unenforced);
    return net_plan_make(&plan->network, profile, settings, error) &&
           view_plan_make(&plan->view, sources->project, settings, sources->workspace, sources->cwd,
                          sources->home, error);
}

static struct json *runtime_to_json(const struct runtime_plan *runtime)
{
    struct json *json = json_new(JSON_OBJECT);
    json_set_string(json, "name", runtime->name);
    json_set_string(json, "containerdRuntime", runtime->containerd_runtime);
    json_set_string(json, "hypervisor", runtime->hypervisor);
    json_set_string(json, "gatewaySocket", runtime->gateway_socket);
    json_set_string(json, "rootfsType", runtime->rootfs_type);
    json_set_string(json, "bootAssets", runtime->boot_assets);
    json_set_string(json, "bootAssetsRef", runtime->boot_assets_ref);
    json_set_bool(json, "genericBoot", runtime->generic_boot);
    return json;
}

static struct json *volumes_to_json(const struct plan *plan)
{
    struct json *volumes = json_new(JSON_ARRAY);
    for (size_t i = 0; i < plan->volume_count; i++) {
        const struct volume *volume = &plan->volumes[i];
        struct json *json = json_push(volumes, json_new(JSON_OBJECT));
        json_set_string(json, "kind", volume->kind == VOLUME_TMPFS ? "tmpfs" : "hostmount");
        json_set_string(json, "path", volume->path);
        if (volume->kind == VOLUME_TMPFS)
            json_set_int(json, "sizeBytes", volume->size_bytes);
        else
            json_set_bool(json, "file", volume->file);
    }
    return volumes;
}

struct json *plan_to_json(const struct plan *plan)
{
    struct json *json = json_new(JSON_OBJECT);
    json_set_string(json, "sandbox", plan->sandbox);
    json_set_string(json, "profile", plan->profile);
    json_add(json, "runtime", runtime_to_json(&plan->runtime));
    json_set_string(json, "isolation", plan->isolation == ISOLATION_VM ? "vm" : "container");
    json_set_bool(json, "emulated", plan->emulated);
    json_add(json, "image", json_new_string(plan->image));
    json_set_int(json, "memoryMb", plan->memory_mb);
    json_set_int(json, "cpus", plan->cpus);
    json_set_int(json, "pidsMax", plan->pids_max);
    json_set_string(json, "workspace", plan->workspace);
    json_set_string(json, "guestHome", plan->guest_home);
    json_set_bool(json, "runAsRoot", plan->run_as_root);
    json_set_bool(json, "sudo", plan->sudo);
    json_set_bool(json, "docker", plan->docker);
    json_add(json, "volumes", volumes_to_json(plan));
    json_add(json, "view", view_plan_to_json(&plan->view));
    json_add(json, "network", net_plan_to_json(&plan->network));
    json_add(json, "credentials", credential_plan_to_json(&plan->credentials));
    json_add(json, "bridge", bridge_plan_to_json(&plan->bridge));
    return json;
}

void plan_clear(struct plan *plan)
{
    strlist_clear(&plan->unenforced);
    view_plan_clear(&plan->view);
    net_plan_clear(&plan->network);
    credential_plan_clear(&plan->credentials);
    *plan = (struct plan){0};
}
