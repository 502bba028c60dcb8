#include "daemon/ops/editor/ops.h"

#include "daemon/ops/editor/paste.h"
#include "daemon/ops/editor/ssh.h"
#include "daemon/sandbox/command.h"

static bool run_ssh_config(struct call *call, struct error *error)
{
    AUTO_TARGET struct target target;
    CLEANUP(command_env_clear) struct command_env env = {0};
    AUTO_BUFFER struct buffer entry = {0};
    if (!target_open(&target, call, error) ||
        (json_get_bool(call->request->body, "include") && !ssh_include_entries(call, error)) ||
        !lifecycle_ensure(&target, &env, error) || !ssh_write_entry(&target, &entry, error))
        return false;
    json_set_string(call->reply, "host", target.name);
    json_set_string(call->reply, "directory", target.attach_dir);
    json_set_string(call->reply, "entry", entry.data);
    return true;
}

static bool run_ssh_serve(struct call *call, struct error *error)
{
    AUTO_TARGET struct target target;
    CLEANUP(command_env_clear) struct command_env env = {0};
    AUTO_STRLIST struct strlist argv = {0};
    return target_open_existing(&target, call, error) && ssh_server_argv(&target, &argv, error) &&
           lifecycle_ensure(&target, &env, error) &&
           command_hand_over_argv(&target, "ssh", &argv, &env, error);
}

static bool run_paste(struct call *call, struct error *error)
{
    AUTO_TARGET struct target target;
    bool is_running;
    if (!target_open_existing(&target, call, error) ||
        !target_is_running(&target, &is_running, error))
        return false;
    if (!is_running)
        return error_set(error, ERROR_UNAVAILABLE, "%s is not running; start it first",
                         target.name);
    target_yield(&target);
    AUTO_FREE char *path = paste_image(&target, error);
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
