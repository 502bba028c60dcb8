#include "daemon/driver/builtin/host.h"

#include "common/child.h"
#include "common/env.h"
#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/ids.h"
#include "daemon/lib/vm_host.h"

#include <string.h>
#include <unistd.h>

#define CPU_INFO_MAX (16 * MIB)

enum {
    PROBE_TIMEOUT_MS = 20000
};

typedef struct json *prober(const struct sandbox_handle *handle, struct error *error);

static const struct json *cached(const struct sandbox_handle *handle, const char *key,
                                 prober *probe, struct error *error)
{
    const struct json *known = driver_cache_get(handle->cache, key);
    struct json *found = known ? NULL : probe(handle, error);

    return found ? driver_cache_put(handle->cache, key, found) : known;
}

void host_shim_command(const char *shim, const char *mode, bool scoped, struct strlist *argv,
                       struct strlist *env)
{
    AUTO_ERROR struct error ignored = {0};
    char *systemd_run = scoped ? program_find("systemd-run", "systemd", NULL, &ignored) : NULL;

    /* In a scope, a sandbox outlives brigd's own unit, and has cgroups that it may manage. */
    if (systemd_run) {
        strlist_take(argv, systemd_run);
        STRLIST_ADD(argv, geteuid() == 0 ? "--system" : "--user", "--scope", "--quiet", "--collect",
                    "--property=Delegate=yes", "--description=brig sandbox", "--");
        strlist_printf(env, "XDG_RUNTIME_DIR=/run/user/%u", geteuid());
    }
    STRLIST_ADD(argv, shim, mode, systemd_run ? SHIM_DELEGATED : NULL);
}

static struct json *probe_limits(const char *shim, bool scoped, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    AUTO_BUFFER struct buffer out = {0};
    struct child_spec spec = {.argv = &argv, .env = &env, .timeout_ms = PROBE_TIMEOUT_MS};

    host_shim_command(shim, "probe", scoped, &argv, &env);
    return child_check(&spec, &out, error) ? json_parse(buffer_text(&out), out.length, error)
                                           : NULL;
}

static struct json *probe_basics(const struct sandbox_handle *handle, struct error *error)
{
    static const char *const helpers[] = {"shim", "guest", "attach"};
    AUTO_JSON struct json *basics = json_new(JSON_OBJECT);

    (void)handle;
    if (!ids_check(error))
        return NULL;
    for (size_t i = 0; i < ARRAY_COUNT(helpers); i++) {
        AUTO_FREE char *name = text_printf("brig-%s", helpers[i]);
        AUTO_FREE char *path = path_find_helper(name, error);

        if (!path)
            return NULL;
        json_set_string(basics, helpers[i], path);
    }

    AUTO_ERROR struct error unscoped = {0};
    const char *shim = json_get_string(basics, "shim");
    bool has_systemd = access("/run/systemd/system", F_OK) == 0;
    struct json *limits = has_systemd ? probe_limits(shim, true, &unscoped) : NULL;

    json_set_bool(basics, "scoped", limits != NULL);
    if (!limits && !(limits = probe_limits(shim, false, error)))
        return NULL;
    json_set(basics, "limits", limits);
    return STEAL(basics);
}

const struct json *host_basics(const struct sandbox_handle *handle, struct error *error)
{
    return cached(handle, "builtin.basics", probe_basics, error);
}

/* The sandbox's namespaces hide /run, where some systems keep the links to their programs. */
static char *find_resolved(const char *name, const char *package, const struct strlist *env,
                           struct error *error)
{
    AUTO_FREE char *path = program_find(name, package, env, error);

    return path ? path_resolve(path, "/", NULL, error) : NULL;
}

struct json *host_find_oci_runtimes(const struct sandbox_handle *handle, struct error *error)
{
    static const char *const names[] = {"crun", "runc"};
    AUTO_STRLIST struct strlist found = {0};

    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        AUTO_ERROR struct error absent = {0};
        char *path = find_resolved(names[i], names[i], handle->env, &absent);

        if (path)
            strlist_take(&found, path);
    }
    if (found.count > 0)
        return json_new_strings(&found);
    error_set(error, ERROR_UNAVAILABLE,
              "a container needs crun or runc, and neither is installed; install the package crun");
    return NULL;
}

bool host_has_oci_runtime(const struct sandbox_handle *handle, struct error *error)
{
    return cached(handle, "builtin.runtimes", host_find_oci_runtimes, error) != NULL;
}

struct json *host_find_vm_programs(const struct sandbox_handle *handle, struct error *error)
{
    AUTO_STRLIST struct strlist env = {0};
    const char *path = handle->env ? env_get(handle->env, "PATH") : NULL;

    strlist_printf(&env, "PATH=%s:/usr/libexec:/usr/lib/qemu:/usr/lib", path ? path : "/usr/bin");

    AUTO_FREE char *qemu = find_resolved(vm_host_qemu_name(), "qemu-system", &env, error);
    AUTO_FREE char *virtiofsd = qemu ? find_resolved("virtiofsd", "virtiofsd", &env, error) : NULL;
    if (!virtiofsd)
        return NULL;

    struct json *programs = json_new(JSON_OBJECT);
    json_set_string(programs, "qemu", qemu);
    json_set_string(programs, "virtiofsd", virtiofsd);
    return programs;
}

bool host_has_vm_programs(const struct sandbox_handle *handle, struct error *error)
{
    return cached(handle, "builtin.vm", host_find_vm_programs, error) != NULL;
}

/* Some virtual machines have a /dev/kvm that cannot run a stock kernel. Their processors lack the
 * flag. Only x86 has a line of flags. */
static bool processor_can_virtualise(void)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer info = {0};
    AUTO_STRLIST struct strlist flags = {0};

    if (!file_read("/proc/cpuinfo", CPU_INFO_MAX, &info, &ignored))
        return false;

    char *line = strstr(buffer_text(&info), "\nflags");
    if (!line++)
        return true;
    line[strcspn(line, "\n")] = '\0';
    strlist_split(&flags, line, " ");
    return strlist_has(&flags, "vmx") || strlist_has(&flags, "svm");
}

static const char *find_kvm_obstacle(void)
{
    struct stat device;

    if (!processor_can_virtualise() || stat("/dev/kvm", &device) < 0)
        return "this host has no hardware virtualisation";

    /* Root's QEMU is not root, and has only the device's group. */
    if (geteuid() == 0 ? (device.st_mode & 0060) != 0060 : access("/dev/kvm", R_OK | W_OK) < 0)
        return geteuid() == 0 ? "/dev/kvm is closed to its group"
                              : "you may not use /dev/kvm; run `sudo usermod -aG kvm $USER`, log "
                                "in again, and run `brig daemon stop`";
    return NULL;
}

static struct json *probe_kvm(const struct sandbox_handle *handle, struct error *error)
{
    (void)handle, (void)error;
    return json_new_string(find_kvm_obstacle());
}

const char *host_kvm_obstacle(const struct sandbox_handle *handle)
{
    return json_string(cached(handle, "builtin.kvm", probe_kvm, NULL));
}

static struct json *probe_auto(const struct sandbox_handle *handle, struct error *error)
{
    AUTO_ERROR struct error missing = {0};
    const char *obstacle = host_kvm_obstacle(handle);

    (void)error;
    if (!obstacle && !host_has_vm_programs(handle, &missing))
        obstacle = "a VM needs the packages qemu-system and virtiofsd; install them, and run `brig "
                   "daemon stop`";
    return json_new_string(obstacle);
}

const char *host_vm_obstacle(const struct sandbox_handle *handle)
{
    return json_string(cached(handle, "builtin.auto", probe_auto, NULL));
}

static struct json *probe_counter(const struct sandbox_handle *handle, struct error *error)
{
    (void)handle, (void)error;
    return json_new_int(vm_host_counter_khz());
}

int64_t host_counter_khz(const struct sandbox_handle *handle)
{
    int64_t khz = 0;

    json_to_int(cached(handle, "builtin.counter", probe_counter, NULL), &khz);
    return khz;
}
