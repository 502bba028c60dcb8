#include "daemon/changes/view_host.h"
#include "daemon/ops/tables.h"
#include "daemon/sandbox/address.h"
#include "daemon/sandbox/areas.h"
#include "daemon/sandbox/command.h"
#include "daemon/sandbox/ending.h"
#include "daemon/sandbox/envelope.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/sessions.h"

#include <string.h>

static bool run_ensure(struct call *call, struct error *error)
{
    const struct json *body = call->request->body;
    AUTO_SANDBOX struct sandbox sandbox;
    AUTO_COMMAND_ENV struct command_env env = {0};
    if (!sandbox_open(&sandbox, call, error))
        return false;

    /* A graphical agent starts with its window, so there is nothing to attach to. */
    const char *mode = json_get_string(body, "mode");
    bool is_window = sandbox.profile->kind == PROFILE_GUI && (!mode || strcmp(mode, "run") == 0);
    bool attaches = json_get_bool(body, "attach") && !is_window;
    if ((attaches && !command_check(&sandbox, error)) || !lifecycle_ensure(&sandbox, &env, error))
        return false;
    json_set(call->reply, "sessions", sessions_to_json(call, sandbox.name));
    return !attaches || command_hand_over(&sandbox, &env, error);
}

static bool run_status(struct call *call, struct error *error)
{
    (void)error;
    json_set(call->reply, "sessions", sessions_to_json(call, NULL));
    return true;
}

static bool open_to_end(struct sandbox *sandbox, struct call *call, struct error *error)
{
    const char *name = json_get_string(call->request->body, "vm");

    if (!name == !call->request->agent)
        return error_set(error, ERROR_USAGE, "\"%s\" needs either an \"agent\" or a \"vm\"",
                         call->request->op);
    return sandbox_open_recorded(sandbox, call, name, error);
}

static bool run_stop(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox = {0};
    if (!open_to_end(&sandbox, call, error))
        return false;
    inventory_set_activity(sandbox.turn, "stopping");
    if (sandbox.record && !ending_stop(&sandbox, "asked", error))
        return false;
    /* What never ran is stopped, unless the name looks mistyped. */
    if (!sandbox.record && address_explain_missing(&sandbox, error))
        return false;
    if (!sandbox.record)
        progress_say(call->progress, PROGRESS_NOTE, "%s", error->message);
    address_point_here(&sandbox);
    sandbox_yield(&sandbox);
    json_set(call->reply, "sessions", sessions_to_json(call, sandbox.name));
    return true;
}

static bool remove_sandbox(struct sandbox *sandbox, struct error *error)
{
    const struct call *call = sandbox->call;
    if (!ending_remove(sandbox, json_get_bool(call->request->body, "force"), error))
        return false;
    json_push(json_get(call->reply, "removed"), json_new_string(sandbox->name));
    return true;
}

static bool run_rm(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox = {0};
    if (!open_to_end(&sandbox, call, error))
        return false;
    if (!sandbox.record) {
        address_explain_missing(&sandbox, error);
        return false;
    }
    /* What cannot be undone is not done on a guess. */
    if (sandbox.is_implied &&
        !progress_confirm(call->progress, "project", error,
                          "this removes %s, the sandbox of the project %s, which --here would name",
                          sandbox.name, sandbox.project->root))
        return false;

    json_set(call->reply, "removed", json_new(JSON_ARRAY));
    return remove_sandbox(&sandbox, error);
}

/* One sandbox that cannot be removed does not keep the others. */
static bool run_reset(struct call *call, struct error *error)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory_list(call->services->inventory, NULL, &listing);
    json_set(call->reply, "removed", json_new(JSON_ARRAY));
    AUTO_STRLIST struct strlist kept = {0};
    for (size_t i = 0; i < listing.count; i++) {
        AUTO_SANDBOX struct sandbox sandbox;
        const char *name = listing.entries[i].name;
        if (!sandbox_open_recorded(&sandbox, call, name, error) ||
            (sandbox.record && !remove_sandbox(&sandbox, error)))
            strlist_printf(&kept, "%s was kept: %s", name, error->message);
    }
    AUTO_FREE char *reasons = strlist_join(&kept, "\n");
    return kept.count == 0 ||
           error_set(error, error->code ? error->code : ERROR_FAILED, "%s", reasons);
}

/* {hidden, protected, withheld, warnings} */
static struct json *describe_files(const struct sandbox *sandbox, const struct strlist *withheld,
                                   struct error *error)
{
    const struct view_request view = areas_view(sandbox, &sandbox->plan);
    AUTO_FREE char *untrusted = lifecycle_describe_withheld(sandbox, withheld);
    struct json *files = view_describe(&view, error);

    if (files)
        json_set(files, "withheld", json_new_strings(withheld));
    if (files && untrusted)
        json_push(json_get(files, "warnings"), json_new_string(untrusted));
    return files;
}

static bool run_info(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox;
    AUTO_STRLIST struct strlist withheld = {0};

    if (!sandbox_open(&sandbox, call, error) || !command_check(&sandbox, error) ||
        !lifecycle_check(&sandbox, &withheld, error))
        return false;
    address_point_here(&sandbox);

    AUTO_ERROR struct error unknown = {0};
    struct credential_request request = areas_credentials(&sandbox);
    sandbox_is_running(&sandbox, &request.is_running, &unknown);

    AUTO_CREDENTIALS struct credentials *credentials =
        credentials_resolve(&request, CREDENTIALS_FOR_INFO, error);
    AUTO_JSON struct json *envelope =
        credentials ? envelope_new(&sandbox, credentials, error) : NULL;
    AUTO_JSON struct json *files = envelope ? describe_files(&sandbox, &withheld, error) : NULL;
    if (!files)
        return false;

    json_set(call->reply, "envelope", STEAL(envelope));
    json_set(call->reply, "plan", plan_to_json(&sandbox.plan));
    json_set(call->reply, "credentials", credentials_to_json(credentials));
    json_set(call->reply, "files", STEAL(files));
    json_set(call->reply, "settings", settings_to_json(&sandbox.settings));
    json_set(call->reply, "sessions", sessions_to_json(call, sandbox.name));
    return true;
}

#define SESSIONS_FIELD                                                                            \
    {                                                                                             \
        "sessions", FIELD_OBJECTS, true,                                                          \
            "Each with agent, name, vm, workspace, project, runtime, isolation, running, state, " \
            "attached, diskBytes and problem, as far as they are known."                          \
    }
#define VM_FIELD                                                                \
    {                                                                           \
        "vm", FIELD_STRING, false, "A sandbox's own name, in place of `agent`." \
    }
#define FORCE_FIELD                                                            \
    {                                                                          \
        "force", FIELD_BOOL, false, "Drop reviewed work that was not applied." \
    }

static const struct field ensure_fields[] = {
    {"attach", FIELD_BOOL, false, "Reply with the command that attaches to the sandbox."},
    {"mode", FIELD_STRING, false,
     "What to attach to: run (the agent; the default), shell or exec."},
    {"args", FIELD_STRINGS, false, "The agent's arguments, a shell's line, or the command."},
    {"terminal", FIELD_BOOL, false, "Whether the command gets a pseudo-terminal."},
    {0},
};

static const struct field ensure_returns[] = {
    SESSIONS_FIELD,
    {"argv", FIELD_STRINGS, false, "With `attach`: the program to execute, and its arguments."},
    {"env", FIELD_OBJECT, false, "With `attach`: its whole environment, which may hold secrets."},
    {"review", FIELD_BOOL, false, "With `attach`: the guest works on a private copy."},
    {0},
};

static const struct field info_returns[] = {
    SESSIONS_FIELD,
    {"envelope", FIELD_OBJECT, true, "The plan as rows of text."},
    {"plan", FIELD_OBJECT, true, "The plan."},
    {"credentials", FIELD_OBJECT, true, "What would be given and what is missing, by name."},
    {"files", FIELD_OBJECT, true, "What would be hidden and protected."},
    {"settings", FIELD_OBJECTS, true, "Each setting's key, value and source."},
    {0},
};

static const struct field sessions_returns[] = {SESSIONS_FIELD, {0}};
static const struct field stop_fields[] = {VM_FIELD, {0}};
static const struct field rm_fields[] = {VM_FIELD, FORCE_FIELD, {0}};
static const struct field reset_fields[] = {FORCE_FIELD, {0}};
static const struct field removed_returns[] = {
    {"removed", FIELD_STRINGS, true, "The sandboxes that were removed."},
    {0},
};

const struct op sandbox_ops[] = {
    {"ensure", "Boots a sandbox unless it is running as asked.", OP_NEEDS_AGENT, ensure_fields,
     ensure_returns, run_ensure},
    {"status", "Lists every sandbox.", 0, NULL, sessions_returns, run_status},
    {"info", "Says what a boot would do, and boots nothing.", OP_NEEDS_AGENT, NULL, info_returns,
     run_info},
    {"stop", "Ends a sandbox, and keeps what was installed in it.", 0, stop_fields,
     sessions_returns, run_stop},
    {"rm", "Removes a sandbox, but not its workspace.", 0, rm_fields, removed_returns, run_rm},
    {"reset", "Removes every sandbox.", 0, reset_fields, removed_returns, run_reset},
    {0},
};
