#include "daemon/helpers/shim/boot.h"

#include "daemon/lib/contract/shim.h"
#include "daemon/lib/ids.h"

bool boot_parse(struct boot *boot, const struct json *request, struct error *error)
{
    const struct json *image = json_get(request, "image");

    *boot = (struct boot){
        .dir = json_get_string(request, "dir"),
        .state_dir = json_get_string(request, "stateDir"),
        .journal = json_get_string(request, "journal"),
        .guest_program = json_get_string(request, "guestProgram"),
        .ca_bundle = json_get_string(request, "caBundle"),
        .ready_timeout_ms = json_get_int(request, "readyTimeoutMs", 0),
        .network = json_get(request, "network"),
        .image_user = json_get_string(image, "user"),
        .qemu = json_get_string(request, "qemu"),
        .virtiofsd = json_get_string(request, "virtiofsd"),
        .assets = json_get_string(request, "assets"),
        .counter_khz = json_get_int(request, "counterKhz", 0),
    };

    if (json_get_int(request, "version", 0) != SHIM_VERSION ||
        !plan_from_json(&boot->plan, json_get(request, "plan"), error) ||
        !json_to_strings(json_get(image, "layers"), &boot->layers) ||
        !json_to_strings(json_get(image, "env"), &boot->image_env) ||
        !json_to_strings(json_get(request, "runtimes"), &boot->runtimes) || !boot->dir ||
        !boot->state_dir || !boot->guest_program || boot->plan.guest_home[0] != '/')
        return error_set(error, ERROR_INVALID,
                         "brig-shim does not understand this brigd; run `brig daemon stop`");

    /* A build's root must be the image's own, since what it writes becomes a layer. */
    boot->root_id = boot->plan.run_as_root && boot->plan.workspace ? IDS_USER : 0;
    return true;
}
