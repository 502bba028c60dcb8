#include "cli/verbs/project.h"

#include "cli/client.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "cli/table.h"
#include "common/text.h"

static void show_init(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    AUTO_FREE char *file = text_printable(json_get_string(reply, "file"));
    output_print(stdout, STYLE_PLAIN, "wrote %s; in this tree, --here is now implied\n", file);
}

static void show_entries(FILE *stream, const char *file, const struct json *entries)
{
    if (json_count(entries) == 0) {
        output_print(stream, STYLE_PLAIN, "%s only sizes or tightens the sandbox\n", file);
        return;
    }
    output_print(stream, STYLE_PLAIN, "%s can widen the sandbox or run code, with:\n", file);
    for (size_t i = 0; i < json_count(entries); i++) {
        AUTO_BUFFER struct buffer value = {0};
        json_write(entries->items[i], &value);
        output_print(stream, STYLE_YELLOW, "  %s: %s\n", entries->items[i]->key, value.data);
    }
}

/* What is trusted is named by its digest, so it is the text that was shown. */
static bool prepare_trust(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *request = json_copy(invocation->request);
    json_set_string(request, "op", "project.show");
    AUTO_JSON struct json *shown = client_call(invocation, request, error);
    if (!shown)
        return false;
    AUTO_FREE char *file = text_printable(json_get_string(shown, "file"));
    bool asks = !invocation->yes && prompt_is_possible() && !json_get_bool(shown, "trusted");
    if (asks || !invocation->json)
        show_entries(asks ? stderr : stdout, file, json_get(shown, "needsTrust"));
    if (asks && !prompt_yes("Trust it?"))
        return error_set(error, ERROR_REFUSED, "%s is not trusted", file);

    json_set_string(invocation->request, "digest", json_get_string(shown, "digest"));
    return true;
}

static void show_trusted(struct invocation *invocation, const struct json *reply)
{
    (void)invocation, (void)reply;
    output_print(stdout, STYLE_PLAIN, "trusted, until the file changes\n");
}

static void show_projects(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    const struct json *projects = json_get(reply, "projects");
    if (json_count(projects) == 0) {
        output_print(stdout, STYLE_PLAIN, "no projects; `brig run AGENT --here` makes one\n");
        return;
    }
    CLEANUP(table_clear) struct table table = {0};
    TABLE_ROW(&table, "PROJECT", "STATE", "FILE", "NOTE");
    for (size_t i = 0; i < json_count(projects); i++) {
        const struct json *project = projects->items[i];
        const char *file = json_get_bool(project, "trusted")   ? "trusted"
                           : json_get_bool(project, "hasFile") ? "untrusted"
                                                               : NULL;
        TABLE_ROW(&table, json_get_string(project, "root"), json_get_string(project, "state"), file,
                  json_get_string(project, "reason"));
    }
    table_print(&table, stdout);
}

static void show_forgotten(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    AUTO_FREE char *root = text_printable(json_get_string(reply, "root"));
    output_print(stdout, STYLE_PLAIN, "forgot %s; its files and sandboxes are untouched\n", root);
}

static const struct param dir_params[] = {{"DIR", "dir", PARAM_OPTIONAL}, {0}};

const struct verb project_verbs[] = {
    {"init", "make this directory a project, by writing a .brig.yaml", VERB_REPORTS, dir_params,
     NULL, "project.init", .show = show_init},
    {"trust", "let a project's .brig.yaml widen its sandboxes", VERB_REPORTS | VERB_CONFIRMS,
     dir_params, NULL, "project.trust", prepare_trust, show_trusted},
    {"projects", "list the projects", VERB_REPORTS, NULL, NULL, "project.ls",
     .show = show_projects},
    {"projects ls", "list the projects", VERB_REPORTS | VERB_UNLISTED, NULL, NULL, "project.ls",
     .show = show_projects},
    {"projects rm", "forget a project, and any trust in its file", VERB_REPORTS, dir_params, NULL,
     "project.rm", .show = show_forgotten},
    {0},
};
