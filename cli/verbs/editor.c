#include "cli/verbs/editor.h"

#include "cli/client.h"
#include "cli/output.h"
#include "cli/verbs/attach.h"
#include "common/env.h"
#include "common/program.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>

static void show_entry(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    output_print(stdout, STYLE_PLAIN, "%s", json_get_string(reply, "entry"));
}

static void show_pasted(struct invocation *invocation, const struct json *reply)
{
    output_print(stdout, STYLE_PLAIN, "%s\n", json_get_string(reply, "path"));
    if (!invocation->quiet)
        output_print(stderr, STYLE_DIM, "brig: a link to it is on the clipboard\n");
}

static bool run_ssh(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *reply = client_call(invocation, invocation->request, error);
    return reply && attach_exec_reply(reply, error);
}

static char *folder_url(const char *start, const struct json *reply)
{
    struct buffer url = {0};
    buffer_printf(&url, "%s%s", start, json_get_string(reply, "host"));
    for (const char *c = json_get_string(reply, "directory"); *c; c++) {
        bool is_plain = isalnum((unsigned char)*c) || strchr("/-._~", *c);
        buffer_printf(&url, is_plain ? "%c" : "%%%02X", (unsigned char)*c);
    }
    return buffer_steal(&url);
}

/* The program has the verb's name. `flag` goes before the URL, unless it is NULL. */
static bool open_editor(struct invocation *invocation, const char *flag, const char *url_start,
                        struct error *error)
{
    AUTO_STRLIST struct strlist env = {0};
    env_add_own(&env);
    AUTO_FREE char *program = program_find(invocation->verb->name, NULL, &env, error);
    if (!program)
        return error_set(error, error->code, "%s; install the editor, and put that on your PATH",
                         error->message);
    json_set_bool(invocation->request, "include", true);
    AUTO_JSON struct json *reply = client_call(invocation, invocation->request, error);
    if (!reply || !program_check(program, &env, error) || !program_clean_path(&env, error))
        return false;

    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, program, flag);
    strlist_take(&argv, folder_url(url_start, reply));
    return attach_exec(&argv, &env, error);
}

static bool run_code(struct invocation *invocation, struct error *error)
{
    return open_editor(invocation, "--folder-uri", "vscode-remote://ssh-remote+", error);
}

static bool run_zed(struct invocation *invocation, struct error *error)
{
    return open_editor(invocation, NULL, "ssh://", error);
}

static const struct flag ssh_config_flags[] = {
    {"include", 0, NULL, "include", "have ~/.ssh/config include every sandbox's entry"},
    {0},
};

const struct verb editor_verbs[] = {
    {"ssh-config", "print a Host entry by which ssh reaches a sandbox",
     VERB_CONFIGURES | VERB_REPORTS | VERB_CONFIRMS, verb_agent_params, ssh_config_flags,
     "ssh.config", .show = show_entry},
    {"code", "open a sandbox in VS Code", VERB_CONFIGURES | VERB_CONFIRMS, verb_agent_params, NULL,
     "ssh.config", .run = run_code},
    {"zed", "open a sandbox in Zed", VERB_CONFIGURES | VERB_CONFIRMS, verb_agent_params, NULL,
     "ssh.config", .run = run_zed},
    {"paste-image", "put the clipboard's image in a sandbox, and a link on the clipboard",
     VERB_ADDRESSES | VERB_REPORTS, verb_agent_params, NULL, "paste", .show = show_pasted},
    {"__ssh", "speak SSH with a sandbox on stdin and stdout",
     VERB_ADDRESSES | VERB_ATTACHES | VERB_UNLISTED, verb_agent_params, NULL, "ssh.serve",
     .run = run_ssh},
    {0},
};
