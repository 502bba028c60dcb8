/* Beside what every external runtime has there, an engine's record holds:
 *
 *   images   by name, each that the sandbox has had, with its id
 *   shape    a digest of how the container was made
 *   network  the one that it needs */
#include "daemon/driver/engine/boot.h"

#include "common/clock.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/driver/engine/container.h"
#include "daemon/driver/engine/images.h"
#include "daemon/driver/engine/network.h"
#include "daemon/driver/engine/run_words.h"
#include "daemon/driver/engine/seccomp.h"
#include "daemon/driver/engine/snapshots.h"
#include "daemon/driver/external/assets.h"
#include "daemon/image/image.h"
#include "daemon/plan/ability.h"

#include <fcntl.h>
#include <string.h>

#define SECCOMP_FILE "seccomp.json"

struct boot {
    const struct dialect *dialect;
    const struct plan *plan;
    const struct image *image;
    const struct progress *progress;
    char *image_name; /* in the engine */
    struct runtime_cli cli;
    struct engine_fit fit;
    struct mounts mounts;
    struct network network;
    struct buffer seccomp; /* empty for a VM */
    struct strlist options;
    struct strlist command;
    int64_t started_ms;
};

static void boot_clear(struct boot *boot)
{
    memory_release(&boot->image_name);
    cli_close(&boot->cli);
    mounts_clear(&boot->mounts);
    network_clear(&boot->network);
    buffer_clear(&boot->seccomp);
    strlist_clear(&boot->options);
    strlist_clear(&boot->command);
}

/* A container that runs now was started by someone else, and its guest could be changing the
 * workspace while the mounts are checked. */
static bool quiesce(struct boot *boot, struct error *error)
{
    struct engine_host host;
    if (!engine_host_probe(&host, &boot->cli, error))
        return false;
    boot->fit = engine_host_fit(&host, boot->dialect, boot->plan->runtime.containerd_runtime,
                                boot->plan->run_as_root, guest_ids_of_caller());
    json_free(json_take(boot->cli.record, "boot"));
    return container_find(&boot->cli, error) && container_stop(&boot->cli, error);
}

static bool fetch_image(struct boot *boot, struct error *error)
{
    const char *pull = boot->plan->runtime.pull;
    AUTO_FREE char *id = images_ensure(&boot->cli, boot->image, pull, boot->progress, error);

    return id &&
           snapshots_use_image(&boot->cli, boot->image_name, id, text_equal(pull, "always"), error);
}

static bool add_boot_assets(struct boot *boot, struct error *error)
{
    const struct runtime_plan *runtime = &boot->plan->runtime;
    if (!engine_runs_urunc(runtime->containerd_runtime) ||
        !(runtime->generic_boot || boot->image->built))
        return true;
    AUTO_FREE char *dir = assets_ensure(boot->cli.handle, runtime, boot->progress, error);
    return dir && assets_annotate(dir, &boot->options, error);
}

static bool save_seccomp(struct boot *boot, const char *path, struct error *error)
{
    seccomp_write_profile(&boot->seccomp);
    return file_replace(AT_FDCWD, path, &boot->seccomp, 0600, FILE_VOLATILE, error);
}

static bool describe_container(struct boot *boot, struct error *error)
{
    const struct sandbox_handle *handle = boot->cli.handle;
    AUTO_FREE char *seccomp =
        boot->fit.abilities & CAN_VM ? NULL : path_join(handle->dir, SECCOMP_FILE);
    if ((seccomp && !save_seccomp(boot, seccomp, error)) ||
        !mounts_prepare(&boot->mounts, handle, boot->plan, error) ||
        !network_ensure(&boot->network, &boot->cli, boot->dialect, boot->plan->network.mode, error))
        return false;

    AUTO_FREE char *mark = container_mark(handle->dir);
    struct run_request request = {
        .dialect = boot->dialect,
        .plan = boot->plan,
        .fit = &boot->fit,
        .mounts = &boot->mounts,
        .mark = mark,
        .image = boot->image_name,
        .network = boot->network.name,
        .seccomp = seccomp,
    };
    run_words_command(&request, &boot->command);
    return run_words_options(&request, &boot->options, error) && add_boot_assets(boot, error);
}

/* A network that was removed and made again has a new id, and docker's containers hold the old. */
static struct digest shape_of(const struct boot *boot)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_text(&text, boot->network.id ? boot->network.id : "");
    buffer_add_text(&text, buffer_text(&boot->seccomp));
    const struct strlist *lists[] = {&boot->options, &boot->command};
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++)
            buffer_add(&text, lists[i]->items[j], strlen(lists[i]->items[j]) + 1);
    }
    return digest_of(text.data, text.length);
}

/* The snapshot outlasts a failure here, so a taken port costs nothing that was installed. */
static bool replace_container(struct boot *boot, const char *shape, struct error *error)
{
    struct runtime_cli *cli = &boot->cli;
    AUTO_FREE char *source =
        snapshots_retire_container(cli, boot->image_name, boot->progress, error);
    if (!source)
        return false;

    const char *old_network = json_get_string(cli->record, "network");
    if (old_network && !text_equal(old_network, boot->network.name) &&
        !network_release(cli, old_network, error))
        return false;
    json_set(cli->record, "network", json_new_string(boot->network.name));
    json_set_string(cli->record, "shape", shape);
    if (!cli_save(cli, error))
        return false;
    strlist_add(&boot->options, source);
    strlist_extend(&boot->options, &boot->command);

    /* To map the user, podman may first copy the whole image. */
    struct child_spec how = {.timeout_ms = boot->fit.maps_user ? CLI_TRANSFER_TIMEOUT_MS : 0};
    AUTO_BUFFER struct buffer id = {0};
    if (!cli_run(cli, &boot->options, &how, &id, error))
        return false;
    json_set_string(cli->record, "id", id.data ? text_trim(id.data) : "");
    return true;
}

static bool start_container(struct boot *boot, struct error *error)
{
    struct runtime_cli *cli = &boot->cli;
    struct digest shape = shape_of(boot);
    const char *id = json_get_string(cli->record, "id");
    boot->started_ms = clock_now_ms();
    bool started = id && text_equal(shape.hex, json_get_string(cli->record, "shape"))
                       ? CLI_CALL(cli, NULL, error, "start", id)
                       : replace_container(boot, shape.hex, error);
    network_clear(&boot->network);
    return started;
}

static bool set_guest_up(struct boot *boot, struct error *error)
{
    struct runtime_cli *cli = &boot->cli;
    struct json *state = NULL;
    if (!(boot->fit.abilities & CAN_VM) || guest_wait(cli, error))
        state = guest_set_up(cli, boot->plan, &boot->mounts, boot->fit.user,
                             boot->seccomp.length > 0 ? seccomp_guest_script : "", error);
    if (state && cli_record_boot(cli, state, boot->started_ms, error))
        return true;

    AUTO_ERROR struct error ignored = {0};
    container_stop(cli, &ignored);
    return false;
}

bool engine_boot(const struct sandbox_handle *handle, const struct plan *plan,
                 const struct image *image, const struct progress *progress, struct error *error)
{
    const struct dialect *dialect = dialect_find(handle->driver->name);
    CLEANUP(boot_clear)
    struct boot boot = {
        .dialect = dialect,
        .plan = plan,
        .image = image,
        .progress = progress,
        .image_name = images_name(image),
        .network = NETWORK_NONE,
    };
    return cli_open(&boot.cli, &dialect->cli, handle, plan, error) && quiesce(&boot, error) &&
           fetch_image(&boot, error) && describe_container(&boot, error) &&
           start_container(&boot, error) && set_guest_up(&boot, error);
}
