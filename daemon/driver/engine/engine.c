#include "daemon/driver/engine/engine.h"

#include "common/text.h"
#include "daemon/driver/engine/boot.h"
#include "daemon/driver/engine/container.h"
#include "daemon/driver/engine/host.h"
#include "daemon/driver/engine/images.h"
#include "daemon/driver/engine/network.h"
#include "daemon/driver/external/exec.h"
#include "daemon/driver/external/files.h"
#include "daemon/lib/contract/control.h"
#include "daemon/plan/ability.h"

static const struct cli_kind *kind_of(const struct instance *instance)
{
    return &dialect_find(instance->runtime)->cli;
}

static bool choose_runtime(const struct dialect *dialect, struct plan *plan, struct error *error)
{
    struct runtime_plan *runtime = &plan->runtime;
    if (!dialect->uses_containerd || !runtime->containerd_runtime)
        runtime->containerd_runtime = dialect->default_runtime;
    if (engine_runs_urunc(plan) && !dialect->annotates)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s cannot tell urunc which kernel to boot; BRIG_RUNTIME=nerdctl can",
                         dialect->cli.name);
    return true;
}

static bool engine_fit(const struct instance *instance, const struct settings *settings,
                       struct plan *plan, struct error *error)
{
    const struct dialect *dialect = dialect_find(instance->runtime);
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    struct engine_host host;
    if (!choose_runtime(dialect, plan, error) ||
        !cli_choose(&cli, &dialect->cli, instance, settings, plan, error) ||
        !engine_host_probe(&host, &cli, error))
        return false;

    plan->isolation_note = plan->runtime.containerd_runtime;
    if (!plan->isolation_note)
        plan->isolation_note = host.rootless ? "rootless" : "the engine runs as root";
    struct engine_fit fit = engine_host_fit(&host, dialect, plan, guest_ids_of_caller());
    return ability_fit(dialect->cli.name, fit.abilities, settings, plan, error);
}

static bool engine_status(const struct instance *instance, struct instance_status *status,
                          struct error *error)
{
    return cli_status(kind_of(instance), instance, status, error);
}

static bool engine_attach(const struct instance *instance, const struct plan *plan,
                          const struct command *command, struct handover *handover,
                          struct error *error)
{
    return exec_attach(kind_of(instance), instance, plan, command, handover, error);
}

static struct json *set_paused(const struct runtime_cli *cli, const char *verb, struct error *error)
{
    if (!CLI_CALL(cli, NULL, error, verb, json_get_string(cli->record, "id")))
        return NULL;
    return json_new(JSON_OBJECT);
}

static struct json *count_attached(const struct runtime_cli *cli, struct error *error)
{
    int64_t count = 0;
    if (!container_count_execs(cli, &count, error))
        return NULL;
    struct json *reply = json_new(JSON_OBJECT);
    json_set_int(reply, "attached", count);
    return reply;
}

static struct json *engine_control(const struct instance *instance, const struct json *request,
                                   struct error *error)
{
    const struct dialect *dialect = dialect_find(instance->runtime);
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    if (!cli_open(&cli, &dialect->cli, instance, NULL, error) || !exec_boot(&cli, error))
        return NULL;
    const char *op = json_get_string(request, "op");
    if (text_equal(op, CONTROL_FREEZE))
        return set_paused(&cli, "pause", error);
    if (text_equal(op, CONTROL_THAW))
        return set_paused(&cli, "unpause", error);
    if (text_equal(op, CONTROL_ATTACHED) && dialect->lists_execs)
        return count_attached(&cli, error);
    return files_control(&cli, request, error);
}

static bool engine_stop(const struct instance *instance, const struct progress *progress,
                        struct error *error)
{
    (void)progress;
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    if (!cli_open(&cli, kind_of(instance), instance, NULL, error))
        return cli_excuse_absence(&cli, error);
    return container_find(&cli, error) && container_stop(&cli, error) &&
           cli_record_stop(&cli, error);
}

static bool engine_remove(const struct instance *instance, struct error *error)
{
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    if (!cli_open(&cli, kind_of(instance), instance, NULL, error))
        return cli_excuse_absence(&cli, error);
    if (!container_find(&cli, error) || !container_remove(&cli, error) ||
        !images_drop_snapshot(&cli, error))
        return false;
    const char *network = json_get_string(cli.record, "network");
    return (!network || network_release(&cli, network, error)) && cli_forget(&cli, error);
}

#define ENGINE_DRIVER(engine)                                                               \
    {                                                                                       \
        .name = (engine), .fit = engine_fit, .start = engine_boot, .status = engine_status, \
        .attach = engine_attach, .control = engine_control, .stop = engine_stop,            \
        .remove = engine_remove,                                                            \
    }

const struct driver podman_driver = ENGINE_DRIVER("podman");
const struct driver docker_driver = ENGINE_DRIVER("docker");
const struct driver nerdctl_driver = ENGINE_DRIVER("nerdctl");
