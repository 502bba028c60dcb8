/* hull has no labels and no `start`. So an instance is brig's when the record has its `id`, which
 * is saved before `run`, and each boot makes a new one. The record's `gateway` is the socket at
 * which the sandbox has an address. */
#include "daemon/driver/hull/hull.h"

#include "common/clock.h"
#include "common/env.h"
#include "common/text.h"
#include "daemon/driver/external/exec.h"
#include "daemon/driver/external/files.h"
#include "daemon/driver/external/guest.h"
#include "daemon/driver/hull/gateway.h"
#include "daemon/driver/hull/program.h"
#include "daemon/driver/hull/run_words.h"
#include "daemon/image/image.h"
#include "daemon/plan/ability.h"

static bool hull_probe(const struct sandbox_handle *handle, const struct settings *settings,
                       bool as_root, struct runtime_offer *offer, struct error *error)
{
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};

    (void)as_root;
    if (!offer->hypervisor)
        offer->hypervisor = "vz";
    offer->note = offer->hypervisor;

    /* The guest's processes are inside the VM's own limits, and its files are written by the user.
     */
    offer->abilities =
        CAN_VM | CAN_CHOOSE_ROOTFS | CAN_PULL | CAN_LIMIT_ALL | CAN_CONFINE_ROOT | CAN_PASS_STATUS;
    if (guest_ids_of_caller().uid != 0)
        offer->abilities |= CAN_AVOID_ROOT;
    if (text_equal(offer->hypervisor, "vz"))
        offer->abilities |= CAN_WINDOW;
    return cli_probe(&cli, &hull_kind, handle, settings, offer, error);
}

/* Stops and removes the sandbox's instance, if it has one. */
static bool discard(struct runtime_cli *cli, struct error *error)
{
    const char *name = cli->handle->name;
    enum hull_state state = HULL_ABSENT;
    if (json_get(cli->record, "id") && !hull_find_state(cli, &state, error))
        return false;
    if (state == HULL_LIVE && !CLI_CALL(cli, NULL, error, "stop", "--timeout", "1", name))
        return false;
    if (state != HULL_ABSENT && !CLI_CALL(cli, NULL, error, "rm", "--force", name))
        return false;

    const char *gateway = json_get_string(cli->record, "gateway");
    if (gateway && !gateway_leave(cli->handle, gateway, error))
        return false;
    json_free(json_take(cli->record, "id"));
    json_free(json_take(cli->record, "gateway"));
    json_free(json_take(cli->record, "boot"));
    return cli_forget(cli, error);
}

static bool claim_name(struct runtime_cli *cli, struct error *error)
{
    const char *name = cli->handle->name;
    enum hull_state state;
    if (!hull_find_state(cli, &state, error))
        return false;
    if (state != HULL_ABSENT)
        return error_set(error, ERROR_EXISTS,
                         "hull has an instance %s that brig has no record of; use another --name, "
                         "or run `hull rm --force %s`",
                         name, name);
    json_set_string(cli->record, "id", name);
    return cli_save(cli, error);
}

static bool run_instance(struct runtime_cli *cli, const struct plan *plan,
                         const struct mounts *mounts, const char *image,
                         const struct progress *progress, struct error *error)
{
    AUTO_FREE char *socket = NULL;
    AUTO_FREE char *address = NULL;
    if (plan->network.mode != NET_OFFLINE && !text_equal(plan->runtime.hypervisor, "vz")) {
        socket = gateway_socket(cli->handle, &plan->runtime);
        json_set_string(cli->record, "gateway", socket);
        if (!cli_save(cli, error) || !(address = gateway_join(cli, socket, error)))
            return false;
    }
    if (plan->runtime.boot_assets_ref)
        env_set(&cli->env, "HULL_BOOT_ASSETS_REF", plan->runtime.boot_assets_ref);

    struct hull_request request = {plan, mounts, image, socket, address};
    AUTO_STRLIST struct strlist words = {0};
    return hull_run_words(&request, &words, error) && cli_transfer(cli, &words, progress, error);
}

static bool set_guest_up(struct runtime_cli *cli, const struct plan *plan,
                         const struct mounts *mounts, int64_t started_ms, struct error *error)
{
    AUTO_BUFFER struct buffer script = {0};
    if (!hull_mount_script(mounts, &script, error) || !guest_wait(cli, error))
        return false;
    if (!exec_script(cli, EXEC_ROOT, &script, NULL, error))
        return error_wrap(error, "cannot mount the volumes of %s", plan->sandbox);

    /* With the user's own ids, the shared files are the agent's however hull shows their owner. */
    struct guest_ids user = plan->run_as_root ? (struct guest_ids){0} : guest_ids_of_caller();
    struct json *boot = guest_set_up(cli, plan, mounts, user, "", error);
    return boot && cli_record_boot(cli, boot, started_ms, error);
}

static bool hull_start(const struct sandbox_handle *handle, const struct plan *plan,
                       const struct image *image, const struct progress *progress,
                       struct error *error)
{
    if (image->id)
        return error_set(error, ERROR_UNSUPPORTED,
                         "hull cannot boot %s, since it takes images only from a registry; name "
                         "one with --image",
                         image->reference);
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    AUTO_MOUNTS struct mounts mounts = {0};
    if (!cli_open(&cli, &hull_kind, handle, plan, error) || !discard(&cli, error) ||
        !mounts_prepare(&mounts, handle, plan, error) || !claim_name(&cli, error))
        return false;

    int64_t started_ms = clock_now_ms();
    if (run_instance(&cli, plan, &mounts, image->reference, progress, error) &&
        set_guest_up(&cli, plan, &mounts, started_ms, error))
        return true;
    AUTO_ERROR struct error ignored = {0};
    discard(&cli, &ignored);
    return false;
}

static bool hull_status(const struct sandbox_handle *handle, struct sandbox_status *status,
                        struct error *error)
{
    return cli_status(&hull_kind, handle, status, error);
}

static bool hull_attach(const struct sandbox_handle *handle, const struct plan *plan,
                        const struct command *command, struct handover *handover,
                        struct error *error)
{
    return exec_attach(&hull_kind, handle, plan, command, handover, error);
}

static struct json *hull_control(const struct sandbox_handle *handle, const struct json *request,
                                 struct error *error)
{
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    if (!cli_open(&cli, &hull_kind, handle, NULL, error))
        return NULL;
    return files_control(&cli, request, error);
}

static bool hull_remove(const struct sandbox_handle *handle, struct error *error)
{
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    if (!cli_open(&cli, &hull_kind, handle, NULL, error))
        return cli_excuse_absence(&cli, error);
    return discard(&cli, error);
}

static bool hull_stop(const struct sandbox_handle *handle, const struct progress *progress,
                      struct error *error)
{
    (void)progress;
    return hull_remove(handle, error);
}

const struct driver hull_driver = {
    .name = "hull",
    .probe = hull_probe,
    .start = hull_start,
    .status = hull_status,
    .attach = hull_attach,
    .control = hull_control,
    .stop = hull_stop,
    .remove = hull_remove,
};
