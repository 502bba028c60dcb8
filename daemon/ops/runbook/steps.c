#include "daemon/ops/runbook/steps.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/env.h"
#include "common/text.h"
#include "daemon/ops/runbook/step_log.h"
#include "daemon/receipts/ledger.h"
#include "daemon/receipts/receipts.h"

#include <inttypes.h>
#include <string.h>

enum {
    RUN_ID_BYTES = 4
};

struct run {
    const struct sandbox *sandbox;
    const struct command_env *env;
    const struct runbook *runbook;
    const char *id; /* ties its receipts together */
    struct strlist secrets;
    struct step_log log;
};

struct json *steps_describe(const struct runbook *runbook, size_t index)
{
    const struct runbook_step *step = &runbook->steps[index];
    struct json *description = json_new(JSON_OBJECT);
    json_set_int(description, "step", (int64_t)index + 1);
    json_set_string(description, "name", step->name);
    json_set_string(description, "run", step->run);
    json_set_string(description, "versionCommand", step->version_command);
    json_set_int(description, "timeoutSeconds", step->timeout_s);
    return description;
}

/* The values that the profile took from the caller's environment or from the store. */
static void find_secrets(const struct run *run, struct strlist *values)
{
    const struct profile *profile = run->sandbox->profile;
    AUTO_STRLIST struct strlist names = {0};
    strlist_extend(&names, &run->env->stored);
    strlist_extend(&names, settings_list(&run->sandbox->settings, SETTING_FORWARD_ENV));
    for (size_t i = 0; i < profile->binding_count; i++) {
        if (!profile->bindings[i].value)
            strlist_add(&names, profile->bindings[i].name);
    }

    AUTO_STRLIST struct strlist variables = {0};
    if (names.count > 0)
        env_copy(&variables, &run->env->variables, (const char *const *)names.items);
    for (size_t i = 0; i < variables.count; i++)
        strlist_add(values, variables.items[i] + strcspn(variables.items[i], "=") + 1);
}

static void on_line(void *context, const char *line)
{
    struct run *run = context;
    step_log_add(&run->log, line);
    struct json *message = json_new(JSON_OBJECT);
    json_set_string(message, "output", line);
    call_send(run->sandbox->call, message);
}

static bool is_cancelled(void *context)
{
    const struct run *run = context;
    return call_is_abandoned(run->sandbox->call);
}

static struct json *new_details(const struct run *run)
{
    struct json *details = json_new(JSON_OBJECT);
    json_set_string(details, "run", run->id);
    return details;
}

static bool record(const struct run *run, const char *kind, struct json *details,
                   const struct buffer *log, struct error *error)
{
    struct ledger *ledger = receipts_settled_ledger(run->sandbox->services->receipts);
    receipt_fit(details);
    struct receipt receipt = {clock_wall_ms(), kind, run->sandbox->name, details};
    return ledger_append_with_log(ledger, &receipt, details, log, error) ||
           error_wrap(error, "the runbook has stopped, because it cannot leave a receipt");
}

/* Fills in the receipt's outcome, and fails unless the step ended with status 0. */
static bool execute(struct run *run, const struct runbook_step *step, struct json *details,
                    struct error *error)
{
    const struct sandbox *sandbox = run->sandbox;
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-ec", step->run);
    struct command command = {&argv, &run->env->variables, &run->env->stored, sandbox->start_dir};
    struct child_spec how = {
        .timeout_ms = step->timeout_s * 1000,
        .on_line = on_line,
        .is_cancelled = is_cancelled,
        .context = run,
    };

    CLEANUP(child_result_clear) struct child_result result = {0};
    int64_t started_ms = clock_now_ms();
    bool ended = driver_run(&sandbox->handle, &sandbox->plan, &command, &how, &result, error);
    json_set_int(details, "durationMs", clock_now_ms() - started_ms);
    if (!ended) {
        bool cancelled = is_cancelled(run);
        json_set_string(details, "outcome", cancelled ? "cancelled" : error_code_name(error->code));
        if (!cancelled && error->code == ERROR_TIMEOUT)
            error_set(error, ERROR_TIMEOUT, "it ran for over %" PRId64 " s; see timeout_seconds",
                      step->timeout_s);
        return false;
    }
    json_set_string(details, "outcome", result.status == 0 ? "ok" : "failed");
    json_set_int(details, "status", result.status);
    return result.status == 0 ||
           error_set(error, ERROR_FAILED, "it ended with status %d", result.status);
}

static bool run_step(struct run *run, size_t index, struct error *error)
{
    const struct runbook_step *step = &run->runbook->steps[index];
    if (!call_send(run->sandbox->call, steps_describe(run->runbook, index)) || is_cancelled(run))
        return error_set(error, ERROR_FAILED, "the runbook was cancelled");

    /* The command's digest and not its text, which may hold a prompt. */
    AUTO_JSON struct json *details = new_details(run);
    struct digest command_digest = digest_of(step->run, strlen(step->run));
    json_set_int(details, "step", (int64_t)index + 1);
    json_set_string(details, "name", step->name);
    json_set_string(details, "commandSha256", command_digest.hex);

    run->log = (struct step_log){&run->secrets};
    bool ok = execute(run, step, details, error) ||
              error_wrap(error, "the runbook stopped at step %zu of %zu", index + 1,
                         run->runbook->step_count);
    step_log_finish(&run->log);
    if (run->log.dropped_bytes > 0)
        json_set_int(details, "droppedBytes", run->log.dropped_bytes);

    ok &= record(run, RECEIPT_STEP, details, &run->log.text, error);
    step_log_clear(&run->log);
    return ok;
}

bool steps_run(const struct sandbox *sandbox, const struct command_env *env,
               const struct runbook *runbook, const char *file, size_t drift_count,
               struct error *error)
{
    AUTO_FREE char *id = digest_random_hex(RUN_ID_BYTES);
    struct run run = {sandbox, env, runbook, id};

    AUTO_JSON struct json *start = new_details(&run);
    json_set_string(start, "file", file);
    json_set_string(start, "sha256", runbook->digest.hex);
    json_set_int(start, "steps", (int64_t)runbook->step_count);
    json_set_int(start, "drift", (int64_t)drift_count);
    if (!record(&run, "runbook.start", start, NULL, error))
        return false;

    find_secrets(&run, &run.secrets);
    size_t done = 0;
    while (done < runbook->step_count && run_step(&run, done, error))
        done++;
    strlist_clear(&run.secrets);

    struct json *end = new_details(&run);
    json_set_string(end, "outcome", done == runbook->step_count ? "ok" : "stopped");
    json_set_int(end, "completed", (int64_t)done);
    receipts_record(sandbox->call->services->receipts, sandbox->call->progress, "runbook.end",
                    sandbox->name, end);
    json_set_int(sandbox->call->reply, "completed", (int64_t)done);
    return done == runbook->step_count;
}
