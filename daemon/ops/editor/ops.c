#include "daemon/ops/editor/ops.h"

#include "daemon/ops/editor/paste.h"
#include "daemon/ops/editor/ssh.h"
#include "daemon/sandbox/command.h"

static bool run_ssh_config(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox;
    AUTO_COMMAND_ENV struct command_env env = {0};
    AUTO_BUFFER struct buffer entry = {0};
    if (!sandbox_open(&sandbox, call, error) ||
        (json_get_bool(call->request->body, "include") && !ssh_include_entries(call, error)) ||
        !lifecycle_ensure(&sandbox, &env, error) || !ssh_write_entry(&sandbox, &entry, error))
        return false;
    json_set_string(call->reply, "host", sandbox.name);
    json_set_string(call->reply, "directory", sandbox.start_dir);
    json_set_string(call->reply, "entry", entry.data);
    return true;
}

static bool run_ssh_serve(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox;
    AUTO_COMMAND_ENV struct command_env env = {0};
    AUTO_STRLIST struct strlist argv = {0};
    return sandbox_open_existing(&sandbox, call, error) &&
           ssh_server_argv(&sandbox, &argv, error) && lifecycle_ensure(&sandbox, &env, error) &&
           command_hand_over_argv(&sandbox, "ssh", &argv, &env, error);
}

static bool run_paste(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox;
    bool is_running;
    if (!sandbox_open_existing(&sandbox, call, error) ||
        !sandbox_is_running(&sandbox, &is_running, error))
        return false;
    if (!is_running)
        return error_set(error, ERROR_UNAVAILABLE, "%s is not running; start it first",
                         sandbox.name);
    sandbox_yield(&sandbox);
    AUTO_FREE char *path = paste_image(&sandbox, error);
    json_set_string(call->reply, "path", path);
    return path != NULL;
}

static const struct field ssh_config_fields[] = {
    {"include", FIELD_BOOL, false, "Have ~/.ssh/config include every sandbox's entry."},
    {0},
};

static const struct field ssh_config_returns[] = {
    {"host", FIELD_STRING, true, "The name by which ssh knows the sandbox."},
    {"directory", FIELD_STRING, true, "The guest's directory for an editor to open."},
    {"entry", FIELD_STRING, true, "The Host entry."},
    {0},
};

static const struct field ssh_serve_returns[] = {
    {"argv", FIELD_STRINGS, true, "A program that speaks SSH on its standard input and output."},
    {"env", FIELD_OBJECT, true, "Its whole environment, which may hold secrets."},
    {0},
};

static const struct field paste_returns[] = {
    {"path", FIELD_STRING, true, "Where the image is in the guest."},
    {0},
};

const struct op editor_ops[] = {
    {"ssh.config", "Ensures a sandbox, and gives the Host entry that reaches it.", OP_NEEDS_AGENT,
     ssh_config_fields, ssh_config_returns, run_ssh_config},
    {"ssh.serve", "Gives the command behind that entry's ProxyCommand.", OP_NEEDS_AGENT, NULL,
     ssh_serve_returns, run_ssh_serve},
    {"paste", "Puts the clipboard's image in a sandbox, and a link to it on the clipboard.",
     OP_NEEDS_AGENT, NULL, paste_returns, run_paste},
    {0},
};
