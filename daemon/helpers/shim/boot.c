#include "daemon/helpers/shim/boot.h"

#include "daemon/lib/contract/shim.h"
#include "daemon/lib/ids.h"

bool boot_parse(struct boot *boot, const struct json *request, struct error *error)
{
    const struct json *plan = json_get(request, "plan");
    const struct json *image = json_get(request, "image");

    *boot = (struct boot){
        .dir = json_get_string(request, "dir"),
        .state_dir = json_get_string(request, "stateDir"),
        .journal = json_get_string(request, "journal"),
        .guest_program = json_get_string(request, "guestProgram"),
        .ca_bundle = json_get_string(request, "caBundle"),
        .ready_timeout_ms = json_get_int(request, "readyTimeoutMs", 0),
        .network = json_get(request, "network"),
        .plan = plan,
        .sandbox = json_get_string(plan, "sandbox"),
        .workspace = json_get_string(plan, "workspace"),
        .guest_home = json_get_string(plan, "guestHome"),
        .run_as_root = json_get_bool(plan, "runAsRoot"),
        .sudo = json_get_bool(plan, "sudo"),
        .memory_mb = json_get_int(plan, "memoryMb", 0),
        .cpus = json_get_int(plan, "cpus", 0),
        .pids_max = json_get_int(plan, "pidsMax", 0),
        .image_user = json_get_string(image, "user"),
        .qemu = json_get_string(request, "qemu"),
        .virtiofsd = json_get_string(request, "virtiofsd"),
        .assets = json_get_string(request, "assets"),
        .emulated = json_get_bool(plan, "emulated"),
        .docker = json_get_bool(plan, "docker"),
        .counter_khz = json_get_int(request, "counterKhz", 0),
    };

    /* A build's root must be the image's own, since what it writes becomes a layer. */
    boot->root_id = boot->run_as_root && boot->workspace ? IDS_USER : 0;
    if (json_get_int(request, "version", 0) != SHIM_VERSION ||
        !json_to_strings(json_get(image, "layers"), &boot->layers) ||
        !json_to_strings(json_get(image, "env"), &boot->image_env) ||
        !json_to_strings(json_get(request, "runtimes"), &boot->runtimes) || !boot->dir ||
        !boot->guest_program || !boot->sandbox || !boot->guest_home || boot->guest_home[0] != '/')
        return error_set(error, ERROR_INVALID,
                         "brig-shim does not understand this brigd; run `brig daemon stop`");
    return true;
}
