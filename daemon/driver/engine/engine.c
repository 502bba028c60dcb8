#include "daemon/driver/engine/engine.h"

#include "common/text.h"
#include "daemon/driver/engine/boot.h"
#include "daemon/driver/engine/container.h"
#include "daemon/driver/engine/host.h"
#include "daemon/driver/engine/network.h"
#include "daemon/driver/engine/pause.h"
#include "daemon/driver/engine/snapshots.h"
#include "daemon/driver/external/exec.h"
#include "daemon/driver/external/files.h"
#include "daemon/lib/contract/control.h"

static const struct cli_kind *kind_of(const struct sandbox_handle *handle)
{
    return &dialect_find(handle->driver->name)->cli;
}

static bool engine_probe(const struct sandbox_handle *handle, const struct settings *settings,
                         bool as_root, struct runtime_offer *offer, struct error *error)
{
    const struct dialect *dialect = dialect_find(handle->driver->name);
    const char *runtime = offer->containerd_runtime;
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    struct engine_host host;

    if (!dialect->uses_containerd || !runtime)
        runtime = dialect->default_runtime;
    if (engine_runs_urunc(runtime) && !dialect->annotates)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s cannot tell urunc which kernel to boot; BRIG_RUNTIME=nerdctl can",
                         dialect->cli.name);
    if (!cli_probe(&cli, &dialect->cli, handle, settings, offer, error) ||
        !engine_host_probe(&host, &cli, error))
        return false;

    offer->containerd_runtime = runtime;
    offer->note = runtime ? runtime : host.rootless ? "rootless" : "the engine runs as root";
    offer->abilities =
        engine_host_fit(&host, dialect, runtime, as_root, guest_ids_of_caller()).abilities;
    return true;
}

static bool engine_status(const struct sandbox_handle *handle, struct sandbox_status *status,
                          struct error *error)
{
    return cli_status(kind_of(handle), handle, status, error);
}

static bool engine_attach(const struct sandbox_handle *handle, const struct plan *plan,
                          const struct command *command, struct handover *handover,
                          struct error *error)
{
    return exec_attach(kind_of(handle), handle, plan, command, handover, error);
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

static struct json *engine_control(const struct sandbox_handle *handle, const struct json *request,
                                   struct error *error)
{
    const struct dialect *dialect = dialect_find(handle->driver->name);
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    if (!cli_open(&cli, &dialect->cli, handle, NULL, error) || !exec_boot(&cli, error))
        return NULL;
    const char *op = json_get_string(request, "op");

    if (text_equal(op, CONTROL_ATTACHED) && dialect->lists_execs)
        return count_attached(&cli, error);
    return files_control(&cli, request, error);
}

static bool engine_freeze(const struct sandbox_handle *handle, struct freeze *freeze,
                          struct error *error)
{
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};

    return cli_open(&cli, kind_of(handle), handle, NULL, error) && exec_boot(&cli, error) &&
           pause_begin(&cli, freeze, error);
}

static bool engine_stop(const struct sandbox_handle *handle, const struct progress *progress,
                        struct error *error)
{
    (void)progress;
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    if (!cli_open(&cli, kind_of(handle), handle, NULL, error))
        return cli_excuse_absence(&cli, error);
    return container_find(&cli, error) && container_stop(&cli, error) &&
           cli_record_stop(&cli, error);
}

static bool engine_remove(const struct sandbox_handle *handle, struct error *error)
{
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    if (!cli_open(&cli, kind_of(handle), handle, NULL, error))
        return cli_excuse_absence(&cli, error);
    if (!container_find(&cli, error) || !container_remove(&cli, error) ||
        !snapshots_drop_all(&cli, error))
        return false;
    const char *network = json_get_string(cli.record, "network");
    return (!network || network_release(&cli, network, error)) && cli_forget(&cli, error);
}

#define ENGINE_DRIVER(engine)                                                                   \
    {                                                                                           \
        .name = (engine), .probe = engine_probe, .start = engine_boot, .status = engine_status, \
        .attach = engine_attach, .control = engine_control, .freeze = engine_freeze,            \
        .thaw = pause_end, .stop = engine_stop, .remove = engine_remove,                        \
    }

const struct driver podman_driver = ENGINE_DRIVER("podman");
const struct driver docker_driver = ENGINE_DRIVER("docker");
const struct driver nerdctl_driver = ENGINE_DRIVER("nerdctl");
