#include "cli/verbs/sandbox.h"

#include "cli/client.h"
#include "cli/output.h"
#include "cli/table.h"
#include "cli/verbs/attach.h"
#include "common/path.h"
#include "common/text.h"

#include <stdlib.h>

/* With ~ for the home, on a terminal, where the row would otherwise seldom fit. */
static char *short_path(const char *path)
{
    const char *home = getenv("HOME");
    const char *inside = path && home && *home ? path_within(path, home) : NULL;
    return inside && output_is_terminal(stdout) ? path_join("~", inside) : text_copy(path);
}

static void add_session(struct table *table, const struct json *session)
{
    const struct json *attached = json_get(session, "attached");
    int64_t disk_bytes = json_get_int(session, "diskBytes", -1);
    AUTO_FREE char *disk = disk_bytes < 0 ? NULL : text_size((uint64_t)disk_bytes);
    const char *project = json_get_string(session, "project");
    AUTO_FREE char *place = short_path(project ? project : json_get_string(session, "workspace"));
    TABLE_ROW(table, json_get_string(session, "vm"), json_get_string(session, "agent"),
              json_get_string(session, "name"), json_get_string(session, "state"),
              json_get_string(session, "isolation"), attached ? attached->text : NULL, disk, place);
}

static void show_sessions(struct invocation *invocation, const struct json *reply)
{
    const struct json *sessions = json_get(reply, "sessions");
    if (json_count(sessions) == 0) {
        if (!invocation->quiet)
            output_print(stderr, STYLE_DIM,
                         "There are no sandboxes. `brig run AGENT` starts one.\n");
        return;
    }
    CLEANUP(table_clear) struct table table = {0};
    TABLE_ROW(&table, "SANDBOX", "AGENT", "NAME", "STATE", "ISOLATION", "ATTACHED", "DISK",
              "WORKSPACE");
    for (size_t i = 0; i < sessions->count; i++)
        add_session(&table, sessions->items[i]);
    /* The sandbox's name implies the first two. */
    table_spare_column(&table, "NAME");
    table_spare_column(&table, "AGENT");
    table_spare_column(&table, "ISOLATION");
    table_print(&table, stdout);

    for (size_t i = 0; i < sessions->count; i++) {
        const char *problem = json_get_string(sessions->items[i], "problem");
        if (problem)
            output_print(stderr, STYLE_YELLOW, "brig: warning: %s: %s\n",
                         json_get_string(sessions->items[i], "vm"), problem);
    }
}

static void add_list(struct table *table, const char *label, const struct json *entries)
{
    for (size_t i = 0; i < json_count(entries); i++)
        TABLE_ROW(table, i == 0 ? label : "", json_string(entries->items[i]));
}

static void add_text(struct table *table, const char *label, const char *text)
{
    if (text)
        TABLE_ROW(table, label, text);
}

static void show_plan(const struct json *reply)
{
    const struct json *sessions = json_get(reply, "sessions");
    const struct json *credentials = json_get(reply, "credentials");
    const struct json *files = json_get(reply, "files");
    CLEANUP(table_clear) struct table table = {0};
    table_add_members(&table, json_get(reply, "envelope"));
    add_text(&table, "LOGIN", json_get_string(credentials, "login"));
    add_text(&table, "SECRET STORE", json_get_string(credentials, "store"));
    add_list(&table, "HIDDEN", json_get(files, "hidden"));
    add_list(&table, "PROTECTED", json_get(files, "protected"));
    add_list(&table, "AWAITS TRUST", json_get(files, "withheld"));
    add_list(&table, "WARNING", json_get(files, "warnings"));
    add_text(&table, "STATE",
             json_count(sessions) > 0 ? json_get_string(sessions->items[0], "state")
                                      : "not created");
    table_print_labelled(&table, stdout);
}

static void show_settings(const struct json *settings)
{
    CLEANUP(table_clear) struct table table = {0};
    TABLE_ROW(&table, "SETTING", "FROM", "VALUE");
    for (size_t i = 0; i < json_count(settings); i++) {
        const struct json *row = settings->items[i];
        const struct json *value = json_get(row, "value");
        AUTO_STRLIST struct strlist entries = {0};
        json_to_strings(value, &entries);
        AUTO_FREE char *joined = strlist_join(&entries, " ");
        TABLE_ROW(&table, json_get_string(row, "key"), json_get_string(row, "source"),
                  value->text ? value->text : joined);
    }
    putchar('\n');
    table_print(&table, stdout);
}

static bool run_info(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *wants_settings = json_take(invocation->request, "settings");
    AUTO_JSON struct json *reply = client_call(invocation, invocation->request, error);
    if (!reply)
        return false;
    if (invocation->json) {
        output_json(reply);
        return true;
    }
    show_plan(reply);
    if (wants_settings)
        show_settings(json_get(reply, "settings"));
    return true;
}

static void show_stopped(struct invocation *invocation, const struct json *reply)
{
    const struct json *sessions = json_get(reply, "sessions");
    for (size_t i = 0; i < json_count(sessions) && !invocation->quiet; i++)
        output_print(stdout, STYLE_PLAIN, "%s is stopped\n",
                     json_get_string(sessions->items[i], "vm"));
}

static void show_removed(struct invocation *invocation, const struct json *reply)
{
    const struct json *removed = json_get(reply, "removed");
    for (size_t i = 0; i < json_count(removed) && !invocation->quiet; i++)
        output_print(stdout, STYLE_PLAIN, "removed %s\n", json_string(removed->items[i]));
}

static const struct param run_params[] = {
    {"AGENT", "agent", PARAM_REQUIRED}, {"ARGS", "args", PARAM_ARGUMENTS}, {0}};
static const struct param command_params[] = {
    {"AGENT", "agent", PARAM_REQUIRED}, {"COMMAND", "args", PARAM_COMMAND}, {0}};

static const struct flag run_flags[] = {
    {"detach", 'd', NULL, "detach", "only start the sandbox, and print its name"},
    {0},
};
static const struct flag info_flags[] = {
    {"settings", 0, NULL, "settings", "also show each setting, and where its value came from"},
    {0},
};
static const struct flag remove_flags[] = {
    {"force", 'f', NULL, "force", "drop reviewed work that was not applied"},
    {0},
};

const struct verb sandbox_verbs[] = {
    {"run", "run an agent in its sandbox", VERB_EVERYDAY | VERB_CONFIGURES | VERB_ATTACHES,
     run_params, run_flags, "ensure", .run = attach_run},
    {"shell", "open a login shell there, or run one line in it",
     VERB_EVERYDAY | VERB_CONFIGURES | VERB_ATTACHES, command_params, NULL, "ensure",
     .run = attach_run},
    {"exec", "run one command there, with the agent's environment", VERB_CONFIGURES | VERB_ATTACHES,
     command_params, NULL, "ensure", .run = attach_run},
    {"create", "start a sandbox and print its name", VERB_CONFIGURES | VERB_REPORTS,
     verb_agent_params, NULL, "ensure", .show = attach_show_name},
    {"info", "show what a run would trust, without starting it",
     VERB_EVERYDAY | VERB_CONFIGURES | VERB_REPORTS, verb_agent_params, info_flags, "info",
     .run = run_info},
    {"ls", "list the sandboxes", VERB_EVERYDAY | VERB_REPORTS, NULL, NULL, "status",
     .show = show_sessions},
    {"stop", "end a sandbox, and keep what was installed in it",
     VERB_EVERYDAY | VERB_ADDRESSES | VERB_REPORTS, verb_agent_params, NULL, "stop",
     .show = show_stopped},
    {"rm", "remove a sandbox; its workspace stays", VERB_EVERYDAY | VERB_ADDRESSES | VERB_REPORTS,
     verb_agent_params, remove_flags, "rm", .show = show_removed},
    {"reset", "remove every sandbox; the workspaces stay", VERB_REPORTS, NULL, remove_flags,
     "reset", .show = show_removed},
    {0},
};
