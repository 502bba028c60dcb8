#include "common/text.h"
#include "daemon/driver/hull/program.h"
#include "daemon/ops/tables.h"
#include "daemon/sandbox/sandbox.h"

static bool ask_hull(struct call *call, const char *program, const char *action,
                     struct error *error)
{
    /* Were hull's counting suppressed for this call, `status` would say that it is off. */
    struct cli_kind kind = hull_kind;
    kind.unattended_variables = NULL;

    struct sandbox_handle handle = {.program = program, .env = &call->request->env};
    AUTO_RUNTIME_CLI struct runtime_cli cli = {0};
    AUTO_BUFFER struct buffer out = {0};
    if (!cli_open(&cli, &kind, &handle, NULL, error) ||
        !CLI_CALL(&cli, &out, error, "telemetry", action))
        return false;
    json_set_string(call->reply, "hull", out.data ? text_trim(out.data) : "");
    return true;
}

static bool run_telemetry(struct call *call, struct error *error)
{
    const char *action = json_get_string(call->request->body, "action");
    if (!action)
        action = "status";
    if (!text_equal(action, "status") && !text_equal(action, "on") && !text_equal(action, "off"))
        return error_set(error, ERROR_USAGE, "telemetry takes status, on or off, not \"%s\"",
                         action);

    AUTO_SETTINGS struct settings settings = {0};
    if (!sandbox_settings(call, NULL, &settings, error))
        return false;
    const char *runtime = settings_text(&settings, SETTING_RUNTIME);
    json_set_string(call->reply, "runtime", runtime);
    return !text_equal(runtime, hull_kind.name) ||
           ask_hull(call, settings_text(&settings, SETTING_RUNTIME_BIN), action, error);
}

const struct op telemetry_ops[] = {
    {
        .name = "telemetry",
        .summary = "Reads or sets hull's own usage counting. brig itself sends nothing.",
        .fields =
            (const struct field[]){
                {"action", FIELD_STRING, false, "\"status\" (the default), \"on\" or \"off\""},
                {0},
            },
        .returns =
            (const struct field[]){
                {"runtime", FIELD_STRING, true, "the runtime in use"},
                {"hull", FIELD_STRING, false, "what hull said, when that is the runtime"},
                {0},
            },
        .run = run_telemetry,
    },
    {0},
};
