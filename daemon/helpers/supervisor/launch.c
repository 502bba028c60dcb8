#include "daemon/helpers/supervisor/launch.h"

#include "daemon/lib/ids.h"

bool launch_parse(struct launch *launch, const struct json *order, struct error *error)
{
    *launch = (struct launch){
        .dir = json_get_string(order, "dir"),
        .host_name = json_get_string(order, "hostName"),
        .user = json_get_int(order, "user", IDS_USER),
        .qemu = json_get_string(order, "qemu"),
        .virtiofsd = json_get_string(order, "virtiofsd"),
        .emulated = json_get_bool(order, "emulated"),
        .memory_mb = json_get_int(order, "memoryMb", 0),
        .cpus = json_get_int(order, "cpus", 0),
        .counter_khz = json_get_int(order, "counterKhz", 0),
    };

    if (!launch->dir || !launch->host_name ||
        !json_to_strings(json_get(order, "cgroupFiles"), &launch->cgroup_files) ||
        !json_to_strings(json_get(order, "runtimes"), &launch->runtimes))
        return error_set(error, ERROR_INVALID,
                         "brig-supervisor does not understand this brig-shim; reinstall brig");
    return true;
}
