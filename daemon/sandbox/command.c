#include "daemon/sandbox/command.h"

#include "common/env.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/receipts/receipts.h"
#include "daemon/sandbox/address.h"
#include "proto/environment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOGIN_SHELL "[ -x /bin/bash ] && exec /bin/bash -l \"$@\"; exec /bin/sh -l \"$@\""

/* What describes the user's terminal and language, and nothing else of the caller's. */
static const char *const carried_variables[] = {
    "TERM",     "COLORTERM",   "NO_COLOR",    "LANG",       "LANGUAGE", "LC_ALL", "LC_COLLATE",
    "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME",  "TZ",     NULL,
};

static const char *mode_of(const struct request *request)
{
    const char *mode = json_get_string(request->body, "mode");
    return mode ? mode : "run";
}

static void add_login_shell(const struct strlist *args, struct strlist *argv)
{
    STRLIST_ADD(argv, "/bin/sh", "-c", LOGIN_SHELL, "sh");
    if (args->count == 0)
        return;
    strlist_add(argv, "-c");
    strlist_take(argv, strlist_join(args, " "));
}

static bool make_argv(const struct sandbox *sandbox, const struct strlist *agent_args,
                      struct strlist *argv, struct error *error)
{
    const struct request *request = sandbox->call->request;
    const char *mode = mode_of(request);
    AUTO_STRLIST struct strlist args = {0};
    json_to_strings(json_get(request->body, "args"), &args);

    if (strcmp(mode, "run") == 0) {
        bool danger = settings_on(&sandbox->settings, SETTING_DANGER);
        if (!profile_command(sandbox->profile, agent_args, danger, sandbox->label, argv, error))
            return false;
    } else if (strcmp(mode, "exec") == 0) {
        if (args.count == 0)
            return error_set(error, ERROR_USAGE, "exec needs a command: `brig exec %s -- COMMAND`",
                             request->agent);
    } else if (strcmp(mode, "shell") != 0) {
        return error_set(error, ERROR_USAGE, "\"mode\" must be run, shell or exec");
    }

    if (argv->count == 0 && strcmp(mode, "exec") != 0)
        add_login_shell(&args, argv);
    else
        strlist_extend(argv, &args);
    return true;
}

bool command_check(const struct sandbox *sandbox, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    return make_argv(sandbox, &(struct strlist){0}, &argv, error);
}

static void add_time_zone(struct strlist *env)
{
    static const char zones[] = "/zoneinfo/";
    char link[PATH_MAX] = "";
    if (env_get(env, "TZ") || readlink("/etc/localtime", link, sizeof link - 1) < 0)
        return;
    const char *zone = strstr(link, zones);
    if (zone)
        env_set(env, "TZ", zone + strlen(zones));
}

void command_record(const struct sandbox *sandbox, const char *how, const struct command_env *env)
{
    struct receipts *receipts = sandbox->services->receipts;
    struct json *details = json_new(JSON_OBJECT);

    json_set_string(details, "how", how);
    json_set_string(details, "dir", sandbox->start_dir);
    if (settings_on(&sandbox->settings, SETTING_DANGER))
        json_set_bool(details, "danger", true);

    struct json *names = json_set(details, "variables", json_new(JSON_ARRAY));
    for (size_t i = 0; i < env->variables.count; i++) {
        const char *variable = env->variables.items[i];
        json_push(names, json_new_scalar(JSON_STRING, variable, strcspn(variable, "=")));
    }
    receipts_follow_key(receipts, settings_text(&sandbox->settings, SETTING_RECEIPT_KEY_FILE));
    receipts_append(receipts, sandbox->call->progress, "exec", sandbox->name, details);
}

/* Someone who starts an agent in their project would otherwise wonder where the files are. */
static void hint_at_here(const struct sandbox *sandbox)
{
    const struct request *request = sandbox->call->request;
    if (!request->cwd || sandbox->project || strcmp(mode_of(request), "exec") == 0 ||
        !text_equal(sandbox->start_dir, sandbox->plan.guest_home))
        return;
    AUTO_FREE char *cwd = realpath(request->cwd, NULL);
    if (cwd && !path_within(cwd, sandbox->plan.workspace) && !address_point_here(sandbox))
        progress_say(sandbox->call->progress, PROGRESS_NOTE,
                     "starting in the sandbox's home; --here would work on the current directory");
}

bool command_hand_over_argv(const struct sandbox *sandbox, const char *how,
                            const struct strlist *argv, const struct command_env *env,
                            struct error *error)
{
    const struct request *request = sandbox->call->request;
    AUTO_STRLIST struct strlist variables = {0};
    env_copy(&variables, &request->env, carried_variables);
    add_time_zone(&variables);
    env_merge(&variables, &env->variables);

    const struct command command = {
        .argv = argv,
        .env = &variables,
        .stored = &env->stored,
        .cwd = sandbox->start_dir,
        .terminal = json_get_bool(request->body, "terminal"),
    };
    CLEANUP(handover_clear) struct handover handover = {0};
    if (!sandbox->handle.driver->attach(&sandbox->handle, &sandbox->plan, &command, &handover,
                                        error))
        return false;
    command_record(sandbox, how, env);
    json_set(sandbox->call->reply, "argv", json_new_strings(&handover.argv));
    json_set(sandbox->call->reply, "env", environment_to_json(&handover.env));
    if (sandbox->plan.view.review)
        json_set_bool(sandbox->call->reply, "review", true);
    return true;
}

bool command_hand_over(const struct sandbox *sandbox, const struct command_env *env,
                       struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    if (!make_argv(sandbox, &env->agent_args, &argv, error) ||
        !command_hand_over_argv(sandbox, mode_of(sandbox->call->request), &argv, env, error))
        return false;
    hint_at_here(sandbox);
    return true;
}
