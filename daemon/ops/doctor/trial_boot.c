#include "daemon/ops/doctor/trial_boot.h"

#include "common/child.h"
#include "common/confined.h"
#include "common/digest.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/sandbox/ending.h"
#include "daemon/sandbox/lifecycle.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_PROFILE "debian"
#define PROOF_FILE "proof"

#define SYSTEMD_MARK "/run/systemd/system"
#define DELEGATION_REMEDY                                                                  \
    "limits need a login session of systemd's, which must let users set them:\n"           \
    "$ printf '[Service]\\nDelegate=cpu memory pids\\n' | sudo install -Dm644 /dev/stdin " \
    "/etc/systemd/system/user@.service.d/delegate.conf\n"                                  \
    "then restart the host"

enum {
    COMMAND_TIMEOUT_MS = 60 * 1000
};

static bool write_proof(const struct sandbox *sandbox, const struct command_env *env,
                        struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", ": >" PROOF_FILE);
    const struct command command = {&argv, &env->variables, &env->stored, sandbox->plan.guest_home};
    const struct child_spec how = {.timeout_ms = COMMAND_TIMEOUT_MS};
    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!driver_run(&sandbox->handle, &sandbox->plan, &command, &how, &result, error))
        return false;
    if (result.status != 0)
        return error_set(error, ERROR_FAILED, "the guest could not write in its workspace: %s",
                         buffer_text(&result.err));

    struct stat status;
    AUTO_CLOSE int workspace = open(sandbox->plan.workspace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!confined_stat(workspace, PROOF_FILE, &status, error))
        return error_wrap(error, "what the guest wrote did not reach the host");
    return status.st_uid == geteuid() ||
           error_set(error, ERROR_FAILED, "what the guest wrote belongs to another user");
}

/* A runtime that filters the network is brig's own, which lacks nothing but the host's cgroups. */
static bool lacks_only_limits(const struct plan *plan)
{
    return plan_can(plan, CAN_FILTER_NETWORK);
}

static void describe_unenforced(const struct plan *plan, struct buffer *finding)
{
    AUTO_FREE char *list = strlist_join(&plan->unenforced, "; ");
    buffer_printf(finding, "\nnot enforced: %s\n", list);
    if (!lacks_only_limits(plan))
        buffer_printf(finding, "%s cannot do that; the built-in runtime, on Linux, can",
                      plan->runtime.name);
    else if (access(SYSTEMD_MARK, F_OK) == 0)
        buffer_add_text(finding, DELEGATION_REMEDY);
    else
        buffer_add_text(
            finding, "without systemd, limits need brigd to start in a cgroup that you may write");
}

static void describe_boot(const struct plan *plan, struct buffer *finding)
{
    buffer_printf(finding, "%s booted as a %s on the %s runtime", plan->profile,
                  plan->isolation == ISOLATION_VM ? "microVM" : "container", plan->runtime.name);
    if (plan->isolation_note)
        buffer_printf(finding, " (%s)", plan->isolation_note);
    if (plan->unenforced.count > 0)
        describe_unenforced(plan, finding);
}

static bool boot_and_remove(struct call *call, struct buffer *finding, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox;
    AUTO_COMMAND_ENV struct command_env env = {0};
    bool works = sandbox_open(&sandbox, call, error) && lifecycle_ensure(&sandbox, &env, error) &&
                 write_proof(&sandbox, &env, error);
    if (works)
        describe_boot(&sandbox.plan, finding);
    AUTO_ERROR struct error lesser = {0};
    return (!sandbox.record || ending_remove(&sandbox, true, works ? error : &lesser)) && works;
}

bool trial_run(const struct call *call, struct buffer *finding, struct error *error)
{
    char scratch[] = "/tmp/brig-doctor-XXXXXX";
    if (!mkdtemp(scratch))
        return error_errno(error, "cannot make a directory in /tmp");
    AUTO_FREE char *workspace = path_join(scratch, "home");
    AUTO_FREE char *name = digest_random_hex(4);
    AUTO_JSON struct json *options =
        call->request->options ? json_copy(call->request->options) : json_new(JSON_OBJECT);
    json_set_string(options, setting_table[SETTING_WORKSPACE].key, workspace);
    json_set_bool(options, setting_table[SETTING_HERE].key, false);
    /* A running sandbox may hold the ports that the user's settings publish. */
    json_set_string(options, setting_table[SETTING_PUBLISH].key, "");

    struct request request = *call->request;
    request.agent = request.agent ? request.agent : DEFAULT_PROFILE;
    request.name = name;
    request.options = options;
    request.wants_progress = false;
    struct call trial = *call;
    trial.request = &request;

    bool works = boot_and_remove(&trial, finding, error);
    AUTO_ERROR struct error lesser = {0};
    return file_remove_tree(AT_FDCWD, scratch, works ? error : &lesser) && works;
}
