#include "cli/verbs/runbook.h"

#include "cli/client.h"
#include "cli/output.h"
#include "cli/table.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define FILE_SIZE_MAX (128 * KIB)

/* The file is read once, here, so what the daemon checks is what it runs. It may lie where a guest
 * can put a FIFO in its place. */
static bool read_file(const char *path, struct buffer *text, struct error *error)
{
    struct stat status;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_REFUSED, "%s is not a regular file", path);
    return fd_read_all(fd, FILE_SIZE_MAX, text, error) || error_wrap(error, "%s", path);
}

/* Pins go by the name that the user gave, with no link resolved, so that one which a guest puts in
 * place of the file or of a directory does not shed them. */
static char *name_file(const char *typed, const char *cwd, struct error *error)
{
    AUTO_FREE char *start = path_resolve(*typed == '/' ? "/" : ".", cwd, NULL, error);
    if (!start)
        return NULL;
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, start, "/");
    strlist_split(&parts, typed, "/");

    struct buffer name = {0};
    for (size_t i = 0; i < parts.count; i++) {
        if (!text_equal(parts.items[i], "."))
            buffer_printf(&name, "/%s", parts.items[i]);
    }
    return buffer_steal(&name);
}

static bool attach_file(struct invocation *invocation, struct error *error)
{
    struct json *request = invocation->request;
    const char *typed = json_get_string(request, "file");
    AUTO_BUFFER struct buffer text = {0};
    if (!read_file(typed, &text, error))
        return false;
    AUTO_FREE char *path = name_file(typed, json_get_string(request, "cwd"), error);
    json_set_string(request, "file", path);
    json_set(request, "text", json_new_scalar(JSON_STRING, buffer_text(&text), text.length));
    return path != NULL;
}

/* Every line gets the mark, so that no command can pass part of itself off as something else. */
static void show_lines(FILE *stream, const char *mark, const char *text)
{
    while (text && *text) {
        size_t length = strcspn(text, "\n");
        output_print(stream, STYLE_PLAIN, "%s%.*s\n", mark, (int)length, text);
        text += length + (text[length] == '\n');
    }
}

static void show_step(FILE *stream, const struct json *step)
{
    const char *name = json_get_string(step, "name");
    AUTO_FREE char *printable = text_printable(name ? name : "");
    output_print(stream, STYLE_BOLD, "step %" PRId64 "%s%s\n", json_get_int(step, "step", 0),
                 name ? ": " : "", printable);
    show_lines(stream, "  $ ", json_get_string(step, "run"));
}

static void show_drift(FILE *stream, const struct json *drift)
{
    for (size_t i = 0; i < json_count(drift); i++) {
        AUTO_FREE char *subject = text_printable(json_get_string(drift->items[i], "subject"));
        output_print(stream, STYLE_YELLOW, "drift: %s\n", subject);
        show_lines(stream, "  was ", json_get_string(drift->items[i], "was"));
        show_lines(stream, "  now ", json_get_string(drift->items[i], "now"));
    }
}

static const char *describe_pins(const struct json *reply)
{
    if (!json_get_bool(reply, "pinned"))
        return "none; `brig runbook pin` records the programs";
    if (json_count(json_get(reply, "drift")) > 0)
        return "changed, as shown below";
    return json_get_bool(reply, "measured")
               ? "unchanged"
               : "the programs are not checked, because the sandbox is not running";
}

static void show_plan(struct invocation *invocation, const struct json *reply)
{
    CLEANUP(table_clear) struct table table = {0};
    TABLE_ROW(&table, "RUNBOOK", json_get_string(invocation->request, "file"));
    TABLE_ROW(&table, "SANDBOX", json_get_string(reply, "sandbox"));
    TABLE_ROW(&table, "DIRECTORY", json_get_string(reply, "dir"));
    TABLE_ROW(&table, "COMMANDS",
              json_get_bool(reply, "restricted") ? "within allowed_commands" : "unrestricted");
    TABLE_ROW(&table, "PINS", describe_pins(reply));
    table_print_labelled(&table, stdout);
    output_print(stdout, STYLE_PLAIN, "\n");

    const struct json *steps = json_get(reply, "steps");
    for (size_t i = 0; i < json_count(steps); i++) {
        show_step(stdout, steps->items[i]);
        show_lines(stdout, "  version_cmd $ ", json_get_string(steps->items[i], "versionCommand"));
    }
    show_drift(stdout, json_get(reply, "drift"));
}

/* The steps' own output is all that goes to stdout. */
static void show_progress(struct invocation *invocation, const struct json *line)
{
    const char *output = json_get_string(line, "output");
    if (output) {
        output_print(stdout, STYLE_PLAIN, "%s\n", output);
        fflush(stdout);
    } else if (json_get(line, "step") && !invocation->quiet) {
        show_step(stderr, line);
    }
    show_drift(stderr, json_get(line, "drift"));
}

static bool prepare_run(struct invocation *invocation, struct error *error)
{
    struct json *request = invocation->request;
    AUTO_JSON struct json *dry_run = json_take(request, "dryRun");
    if (dry_run) {
        json_set_string(request, "op", "runbook.plan");
        json_free(json_take(request, "approved"));
        json_free(json_take(request, "allowDrift"));
    }
    invocation->on_line = show_progress;
    return attach_file(invocation, error);
}

static void show_run(struct invocation *invocation, const struct json *reply)
{
    if (json_get(reply, "steps"))
        show_plan(invocation, reply);
    else if (!invocation->quiet)
        output_print(stderr, STYLE_GREEN, "every step succeeded\n");
}

static void show_pins(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    const struct json *programs = json_get(reply, "programs");
    CLEANUP(table_clear) struct table table = {0};
    TABLE_ROW(&table, "PROGRAM", "PATH", "SHA-256");
    for (size_t i = 0; i < json_count(programs); i++) {
        const struct json *program = programs->items[i];
        const char *sum = json_get_string(program, "sha256");
        TABLE_ROW(&table, program->key, sum ? json_get_string(program, "path") : "built in", sum);
    }
    table_print(&table, stdout);

    const struct json *versions = json_get(reply, "versions");
    for (size_t i = 0; i < json_count(versions); i++) {
        show_lines(stdout, "$ ", versions->items[i]->key);
        show_lines(stdout, "  ", json_string(versions->items[i]));
    }
}

static const struct param params[] = {
    {"AGENT", "agent", PARAM_REQUIRED},
    {"FILE", "file", PARAM_REQUIRED},
    {0},
};

static const struct flag run_flags[] = {
    {"approved", 0, NULL, "approved", "agree to run its commands"},
    {"dry-run", 0, NULL, "dryRun", "show them and run none"},
    {"allow-drift", 0, NULL, "allowDrift", "run although something has changed since the pin"},
    {0},
};

static const struct flag pin_flags[] = {
    {"approved", 0, NULL, "approved", "agree to run each version_cmd"},
    {0},
};

const struct verb runbook_verbs[] = {
    {"runbook plan", "show a runbook's commands and run none", VERB_CONFIGURES | VERB_REPORTS,
     params, NULL, "runbook.plan", attach_file, show_plan},
    {"runbook run", "run a runbook's steps in the sandbox", VERB_CONFIGURES | VERB_CONFIRMS, params,
     run_flags, "runbook.run", prepare_run, show_run},
    {"runbook pin", "record the programs that a runbook runs",
     VERB_CONFIGURES | VERB_REPORTS | VERB_CONFIRMS, params, pin_flags, "runbook.pin", attach_file,
     show_pins},
    {0},
};
