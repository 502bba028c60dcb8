#include "daemon/driver/engine/host.h"

#include "common/text.h"
#include "daemon/plan/ability.h"

#include <string.h>

enum {
    MAPPED_ID = 1000,
};

static const struct {
    enum ability ability;
    const char *controller; /* podman's word */
    const char *member;     /* docker's and nerdctl's */
} limits[] = {
    {CAN_LIMIT_MEMORY, "memory", "MemoryLimit"},
    {CAN_LIMIT_CPUS, "cpu", "CpuCfsQuota"},
    {CAN_LIMIT_PIDS, "pids", "PidsLimit"},
};

static void parse_podman(struct engine_host *host, const struct json *info)
{
    host->rootless = json_get_bool(json_get(info, "security"), "rootless");
    if (host->rootless && text_equal(json_get_string(info, "cgroupVersion"), "v1"))
        return;
    host->cgroups = CAN_FREEZE;
    AUTO_STRLIST struct strlist controllers = {0};
    json_to_strings(json_get(info, "cgroupControllers"), &controllers);
    for (size_t i = 0; i < ARRAY_COUNT(limits); i++) {
        if (strlist_has(&controllers, limits[i].controller))
            host->cgroups |= limits[i].ability;
    }
}

static bool parse_docker(struct engine_host *host, const struct json *info, struct error *error)
{
    /* Some versions of docker succeed when their daemon is down. */
    AUTO_STRLIST struct strlist failures = {0};
    json_to_strings(json_get(info, "ServerErrors"), &failures);
    if (failures.count > 0)
        return error_set(error, ERROR_UNAVAILABLE, "%s", failures.items[0]);

    AUTO_STRLIST struct strlist options = {0};
    json_to_strings(json_get(info, "SecurityOptions"), &options);
    if (strlist_has(&options, "name=userns"))
        return error_set(error, ERROR_UNSUPPORTED,
                         "with userns-remap no guest can write your files; BRIG_RUNTIME=builtin "
                         "or podman can");
    host->rootless = strlist_has(&options, "name=rootless");
    if (!text_equal(json_get_string(info, "CgroupDriver"), "none"))
        host->cgroups = CAN_FREEZE;
    for (size_t i = 0; i < ARRAY_COUNT(limits); i++) {
        if (json_get_bool(info, limits[i].member))
            host->cgroups |= limits[i].ability;
    }
    return true;
}

bool engine_host_parse(struct engine_host *host, const char *engine, const struct json *info,
                       struct error *error)
{
    *host = (struct engine_host){0};
    /* Distributions offer podman under the name docker, and as docker it would be given secrets in
     * a way that it writes to disk. */
    const struct json *podman = json_get(info, "host");
    if ((podman != NULL) != text_equal(engine, "podman"))
        return error_set(error, ERROR_INVALID, "it is %s; set BRIG_RUNTIME to match",
                         podman ? "really podman" : "not podman");
    if (!podman)
        return parse_docker(host, info, error);
    parse_podman(host, podman);
    return true;
}

bool engine_host_probe(struct engine_host *host, const struct runtime_cli *cli, struct error *error)
{
    AUTO_BUFFER struct buffer key = {0};
    buffer_printf(&key, "info %s ", cli->program);
    json_write(json_get(cli->record, "variables"), &key);
    const struct json *known = driver_cache_get(cli->handle->cache, buffer_text(&key));
    if (known)
        return engine_host_parse(host, cli->kind->name, known, error);

    AUTO_BUFFER struct buffer out = {0};
    if (!CLI_CALL(cli, &out, error, "info", "--format", "{{json .}}"))
        return false;
    AUTO_JSON struct json *info = cli_parse(cli, &out, error);
    if (!info || !engine_host_parse(host, cli->kind->name, info, error))
        return error_wrap(error, "cannot use %s", cli->program);
    driver_cache_put(cli->handle->cache, buffer_text(&key), STEAL(info));
    return true;
}

static bool runtime_is(const char *runtime, const char *name)
{
    return runtime && strstr(runtime, name);
}

bool engine_runs_urunc(const char *runtime)
{
    return runtime_is(runtime, "urunc");
}

struct engine_fit engine_host_fit(const struct engine_host *host, const struct dialect *dialect,
                                  const char *runtime, bool as_root, struct guest_ids caller)
{
    /* What the agent writes must be the user's, so it runs as whoever the user is in the guest. A
     * rootless engine makes that root, unless it can be told otherwise. */
    struct engine_fit fit = {
        .abilities = CAN_PULL | CAN_SEPARATE | CAN_NAME_PEERS | CAN_PUBLISH | CAN_PERSIST,
        .maps_user = host->rootless && dialect->maps_user && !as_root,
    };
    if (fit.maps_user)
        fit.owner = (struct guest_ids){MAPPED_ID, MAPPED_ID};
    else if (!host->rootless)
        fit.owner = caller;
    if (!as_root)
        fit.user = fit.owner;

    bool in_vm = engine_runs_urunc(runtime) || runtime_is(runtime, "kata");
    fit.abilities |= in_vm ? CAN_VM | CAN_LIMIT_ALL : CAN_MASK | host->cgroups;
    if (fit.user.uid != 0)
        fit.abilities |= in_vm ? CAN_AVOID_ROOT : CAN_AVOID_ROOT | CAN_LOCK_ROOT;
    if (host->rootless || !in_vm)
        fit.abilities |= CAN_CONFINE_ROOT;
    if (!dialect->hides_status)
        fit.abilities |= CAN_PASS_STATUS;
    return fit;
}
