#include "daemon/ops/runbook/ops.h"

#include "daemon/ops/runbook/pins.h"
#include "daemon/ops/runbook/steps.h"
#include "daemon/receipts/receipts.h"
#include "daemon/sandbox/command.h"

/* One request about a runbook. */
struct job {
    struct call *call;
    const char *file;
    struct runbook runbook;
    struct sandbox sandbox;
    struct command_env env;
    struct json *pinned; /* NULL when the file has not been pinned */
};

static void job_clear(struct job *job)
{
    json_free(job->pinned);
    command_env_clear(&job->env);
    sandbox_close(&job->sandbox);
    runbook_clear(&job->runbook);
}

static bool read_runbook(struct job *job, struct error *error)
{
    const struct json *text = json_get(job->call->request->body, "text");
    job->file = json_get_string(job->call->request->body, "file");
    return runbook_parse(&job->runbook, text->text, text->length, error) ||
           error_wrap(error, "%s", job->file);
}

/* Only the request can approve: a guest may have written the file. */
static bool check_approval(const struct job *job, const char *what, struct error *error)
{
    if (json_get_bool(job->call->request->body, "approved"))
        return true;
    return error_set(error, ERROR_REFUSED,
                     "%s %s only with --approved%s; read it first with `brig runbook plan`",
                     job->file, what,
                     job->runbook.claims_approval ? ", which the file itself cannot grant" : "");
}

static bool open_target(struct job *job, struct error *error)
{
    if (!sandbox_open(&job->sandbox, job->call, error))
        return false;
    json_set_string(job->call->reply, "sandbox", job->sandbox.name);
    return true;
}

static bool load_pins(struct job *job, struct error *error)
{
    job->pinned = pins_load(&job->sandbox, job->file, error);
    json_set_bool(job->call->reply, "pinned", job->pinned != NULL);
    return job->pinned || error_forgive(error, ERROR_NOT_FOUND);
}

/* The guest's work may be long, so the sandbox's other requests do not wait for it. */
static bool enter_sandbox(struct job *job, struct error *error)
{
    if (!lifecycle_ensure(&job->sandbox, &job->env, error))
        return false;
    command_record(&job->sandbox, "runbook", &job->env);
    sandbox_yield(&job->sandbox);
    return true;
}

static bool runbook_plan(struct call *call, struct error *error)
{
    CLEANUP(job_clear) struct job job = {call};
    if (!read_runbook(&job, error) || !open_target(&job, error) || !load_pins(&job, error))
        return false;

    json_set_string(call->reply, "name", job.runbook.name);
    json_set_string(call->reply, "sha256", job.runbook.digest.hex);
    json_set_string(call->reply, "dir", job.sandbox.start_dir);
    json_set_bool(call->reply, "restricted", job.runbook.is_restricted);
    struct json *steps = json_set(call->reply, "steps", json_new(JSON_ARRAY));
    for (size_t i = 0; i < job.runbook.step_count; i++)
        json_push(steps, steps_describe(&job.runbook, i));

    struct json *drift = json_set(call->reply, "drift", json_new(JSON_ARRAY));
    bool running = false;
    if (job.pinned && !sandbox_is_running(&job.sandbox, &running, error))
        return false;
    json_set_bool(call->reply, "measured", running);
    if (!job.pinned)
        return true;

    sandbox_yield(&job.sandbox);
    AUTO_JSON struct json *now =
        running ? pins_measure(&job.sandbox, &job.runbook, error) : pins_new(&job.runbook);
    if (now)
        pins_compare(job.pinned, now, drift);
    return now != NULL;
}

/* No version_cmd runs once something has changed, since it might be the thing that did. */
static bool find_drift(const struct job *job, struct json *drift, struct error *error)
{
    AUTO_JSON struct json *now = pins_measure(&job->sandbox, &job->runbook, error);
    if (!now)
        return false;
    pins_compare(job->pinned, now, drift);
    if (drift->count > 0)
        return true;
    if (!pins_add_versions(&job->sandbox, &job->runbook, now, error))
        return false;
    pins_compare(job->pinned, now, drift);
    return true;
}

static bool check_drift(const struct job *job, const struct json *drift, struct error *error)
{
    if (drift->count == 0)
        return true;
    struct json *message = json_new(JSON_OBJECT);
    json_set(message, "drift", json_copy(drift));
    call_send(job->call, message);

    return json_get_bool(job->call->request->body, "allowDrift") ||
           error_set(error, ERROR_REFUSED,
                     "%s has drifted from its pins, so no step has run; accept the change with "
                     "`brig runbook pin`, or add --allow-drift",
                     job->file);
}

static bool runbook_run(struct call *call, struct error *error)
{
    CLEANUP(job_clear) struct job job = {call};
    if (!read_runbook(&job, error) || !check_approval(&job, "runs", error) ||
        !open_target(&job, error) || !load_pins(&job, error) || !enter_sandbox(&job, error))
        return false;

    struct json *drift = json_set(call->reply, "drift", json_new(JSON_ARRAY));
    return (!job.pinned || find_drift(&job, drift, error)) && check_drift(&job, drift, error) &&
           steps_run(&job.sandbox, &job.env, &job.runbook, job.file, drift->count, error);
}

static bool has_version_commands(const struct runbook *runbook)
{
    for (size_t i = 0; i < runbook->step_count; i++) {
        if (runbook->steps[i].version_command)
            return true;
    }
    return false;
}

static void warn_of_missing(const struct job *job, const struct json *programs)
{
    for (size_t i = 0; i < job->runbook.step_count; i++) {
        const struct strlist *names = &job->runbook.steps[i].programs;
        for (size_t j = 0; j < names->count; j++) {
            if (!json_get(programs, names->items[j]))
                progress_say(job->call->progress, PROGRESS_WARNING,
                             "%s, of step %zu, is not in the sandbox now and is not pinned",
                             names->items[j], i + 1);
        }
    }
}

static bool runbook_pin(struct call *call, struct error *error)
{
    CLEANUP(job_clear) struct job job = {call};
    if (!read_runbook(&job, error) ||
        (has_version_commands(&job.runbook) &&
         !check_approval(&job, "has a version_cmd, which runs", error)) ||
        !open_target(&job, error) || !enter_sandbox(&job, error))
        return false;

    AUTO_JSON struct json *pins = pins_measure(&job.sandbox, &job.runbook, error);
    if (!pins || !pins_add_versions(&job.sandbox, &job.runbook, pins, error) ||
        !pins_save(&job.sandbox, job.file, pins, error))
        return false;
    warn_of_missing(&job, json_get(pins, "programs"));

    struct json *details = json_new(JSON_OBJECT);
    json_set_string(details, "file", job.file);
    json_set_string(details, "sha256", job.runbook.digest.hex);
    receipts_record(call->services->receipts, call->progress, "runbook.pin", job.sandbox.name,
                    details);
    json_set(call->reply, "programs", json_take(pins, "programs"));
    json_set(call->reply, "versions", json_take(pins, "versions"));
    return true;
}

#define FILE_FIELD "file", FIELD_STRING, true, "The runbook's absolute path, which names its pins."
#define TEXT_FIELD "text", FIELD_BYTES, true, "Its contents."
#define APPROVED_FIELD "approved", FIELD_BOOL, false, "The user agrees to run its commands."

static const struct field plan_fields[] = {{FILE_FIELD}, {TEXT_FIELD}, {0}};
static const struct field pin_fields[] = {{FILE_FIELD}, {TEXT_FIELD}, {APPROVED_FIELD}, {0}};
static const struct field run_fields[] = {
    {FILE_FIELD},
    {TEXT_FIELD},
    {APPROVED_FIELD},
    {"allowDrift", FIELD_BOOL, false, "Run although something has changed since the pin."},
    {0},
};

const struct op runbook_ops[] = {
    {"runbook.plan", "Lists a runbook's steps and its drift, and runs none of it.", OP_NEEDS_AGENT,
     plan_fields, NULL, runbook_plan},
    {"runbook.run", "Runs a runbook in the sandbox, and sends step, output and drift lines.",
     OP_NEEDS_AGENT, run_fields, NULL, runbook_run},
    {"runbook.pin", "Records the programs that a runbook runs.", OP_NEEDS_AGENT, pin_fields, NULL,
     runbook_pin},
    {0},
};
