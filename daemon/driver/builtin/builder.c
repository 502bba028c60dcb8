#include "common/path.h"
#include "common/text.h"
#include "daemon/driver/builtin/builtin.h"
#include "daemon/lib/contract/shim.h"

#include <unistd.h>

enum {
    MEMORY_MB = 4096,
    PIDS_MAX = 4096,
    READY_TIMEOUT_S = 120,
};

static struct sandbox_handle handle_of(const struct build_sandbox *sandbox)
{
    return (struct sandbox_handle){
        .name = sandbox->name,
        .dir = sandbox->dir,
        .state_dir = sandbox->call->locations->state_dir,
        .driver = &builtin_driver,
        .env = &sandbox->call->request->env,
        .cache = sandbox->context,
    };
}

static struct plan make_plan(const struct build_sandbox *sandbox)
{
    return (struct plan){
        .sandbox = text_copy(sandbox->name),
        .profile = text_copy("build"),
        .runtime = {.name = text_copy(builtin_driver.name), .ready_timeout_s = READY_TIMEOUT_S},
        .isolation = ISOLATION_CONTAINER,
        .memory_mb = MEMORY_MB,
        .cpus = sysconf(_SC_NPROCESSORS_ONLN),
        .pids_max = PIDS_MAX,
        .guest_home = text_copy("/root"),
        .run_as_root = true,
        .network = {.mode = NET_ISOLATED, .egress = EGRESS_OPEN},
    };
}

static bool start(const struct build_sandbox *sandbox, const struct image *base,
                  struct error *error)
{
    const struct sandbox_handle handle = handle_of(sandbox);
    AUTO_PLAN struct plan plan = make_plan(sandbox);

    return builtin_driver.start(&handle, &plan, base, sandbox->call->progress, error);
}

static bool run(const struct build_sandbox *sandbox, const struct command *command,
                const struct child_spec *how, struct child_result *result, struct error *error)
{
    const struct sandbox_handle handle = handle_of(sandbox);
    AUTO_PLAN struct plan plan = make_plan(sandbox);

    return driver_run(&handle, &plan, command, how, result, error);
}

static char *finish(const struct build_sandbox *sandbox, struct error *error)
{
    const struct sandbox_handle handle = handle_of(sandbox);

    if (!builtin_driver.stop(&handle, NULL, error))
        return NULL;
    return path_join(sandbox->dir, SHIM_LAYER "/" SHIM_LAYER_FILES);
}

static void discard(const struct build_sandbox *sandbox)
{
    const struct sandbox_handle handle = handle_of(sandbox);
    AUTO_ERROR struct error left_to_the_sweep = {0};

    builtin_driver.stop(&handle, NULL, &left_to_the_sweep);
}

const struct image_builder builtin_builder = {start, run, finish, discard};
