#include "daemon/driver/builtin/docker.h"

#include "common/child.h"
#include "daemon/image/installer.h"
#include "specs/specs.h"

enum {
    START_TIMEOUT_MS = 3 * 60000 /* enough for an emulated VM on a busy host */
};

bool docker_start(const struct sandbox_handle *handle, const struct plan *plan,
                  const struct progress *progress, struct error *error)
{
    if (!plan->docker)
        return true;

    AUTO_STRLIST struct strlist argv = {0};
    CLEANUP(child_result_clear) struct child_result result = {0};
    struct strlist none = {0};
    struct command command = {
        .argv = &argv, .env = &none, .stored = &none, .cwd = "/", .as_root = true};
    struct child_spec how = {.timeout_ms = START_TIMEOUT_MS};

    progress_say(progress, PROGRESS_STEP, "starting the container engine");
    STRLIST_ADD(&argv, "/bin/sh", "-c", spec_find("docker-start.sh")->text, "docker-start",
                plan->guest_home);
    return (driver_run(handle, plan, &command, &how, &result, error) &&
            installer_check(&result, error)) ||
           error_wrap(error, "cannot start the container engine (--docker=off boots without it)");
}
