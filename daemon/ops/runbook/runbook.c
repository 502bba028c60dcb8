#include "daemon/ops/runbook/runbook.h"

#include "common/text.h"
#include "daemon/lib/form.h"
#include "daemon/lib/yaml.h"
#include "daemon/ops/runbook/shell_line.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT_VERSION "1"

enum {
    PROGRAMS_MAX = 256, /* in one step */
    NAME_LENGTH_MAX = 200,
    COMMAND_LENGTH_MAX = 32 * 1024,
    TIMEOUT_DEFAULT_S = 60 * 60,
    TIMEOUT_MAX_S = 24 * 60 * 60,
};

/* Each entry of `allowed_commands`, as a line of one command. */
struct policy {
    struct shell_line *entries;
    size_t count;
};

static void policy_clear(struct policy *policy)
{
    for (size_t i = 0; i < policy->count; i++)
        shell_line_clear(&policy->entries[i]);
    free(policy->entries);
}

static bool check_text(const char *text, size_t limit, struct error *error)
{
    if (!text[strspn(text, " \t\r\n")])
        return error_set(error, ERROR_INVALID, "it is blank");
    return strlen(text) <= limit ||
           error_set(error, ERROR_INVALID, "it is longer than %zu bytes", limit);
}

static bool check_name(const char *text, struct error *error)
{
    return check_text(text, NAME_LENGTH_MAX, error);
}

static bool check_command(const char *text, struct error *error)
{
    return check_text(text, COMMAND_LENGTH_MAX, error);
}

static bool check_version(const char *text, struct error *error)
{
    return text_equal(text, FORMAT_VERSION) ||
           error_set(error, ERROR_INVALID, "this brig reads runbooks of version " FORMAT_VERSION);
}

static bool read_policy(const struct json *list, struct policy *policy, struct error *error)
{
    for (size_t i = 0; list && i < list->count; i++) {
        struct shell_line *entry = ARRAY_PUSH(policy->entries, policy->count);
        shell_line_init(entry, list->items[i]->text);
        if (entry->obscurity || entry->count != 1 ||
            entry->commands->fixed < entry->commands->words.count)
            return yaml_fail(list->items[i], error,
                             "an allowed command is a program and perhaps its first arguments, "
                             "such as \"git status\", with no pattern or operator");
    }
    return true;
}

static bool is_allowed(const struct policy *policy, const struct shell_command *command)
{
    for (size_t i = 0; i < policy->count; i++) {
        if (shell_command_starts_with(command, policy->entries[i].commands))
            return true;
    }
    return false;
}

static bool judge(const struct policy *policy, const struct json *node, struct error *error)
{
    if (!node)
        return true;
    CLEANUP(shell_line_clear) struct shell_line line;
    shell_line_init(&line, node->text);
    if (line.obscurity)
        return yaml_fail(node, error,
                         "allowed_commands cannot judge %s; write the step without one",
                         line.obscurity);

    for (size_t i = 0; i < line.count; i++) {
        const struct shell_command *command = &line.commands[i];
        AUTO_FREE char *words = strlist_join(&command->words, " ");
        if (shell_command_is_wrapper(command))
            return yaml_fail(node, error,
                             "`%s` hands its commands to a shell, where allowed_commands cannot "
                             "judge them; write them as steps",
                             words);
        if (!is_allowed(policy, command))
            return yaml_fail(node, error, "`%s` is not in allowed_commands", words);
    }
    return true;
}

static bool find_programs(const struct json *run, struct strlist *programs, struct error *error)
{
    CLEANUP(shell_line_clear) struct shell_line line;
    shell_line_init(&line, run->text);
    for (size_t i = 0; i < line.count; i++) {
        if (line.commands[i].fixed > 0)
            strlist_add_unique(programs, line.commands[i].words.items[0]);
        if (programs->count > PROGRAMS_MAX)
            return yaml_fail(run, error, "a step runs more than %d programs", PROGRAMS_MAX);
    }
    return true;
}

static bool finish(void *record, const struct json *node, const void *root, struct error *error)
{
    struct runbook *runbook = record;
    const struct json *allowed = json_get(node, "allowed_commands");
    CLEANUP(policy_clear) struct policy policy = {0};

    (void)root;
    runbook->claims_approval = json_get(node, "approved") != NULL;
    runbook->is_restricted = allowed != NULL;
    if (runbook->step_count == 0)
        return error_set(error, ERROR_INVALID, "a runbook needs `steps`, each with a `run`");
    if (!read_policy(allowed, &policy, error))
        return false;

    for (size_t i = 0; i < runbook->step_count; i++) {
        const struct json *step = json_get(node, "steps")->items[i];
        const struct json *run = json_get(step, "run");
        if (allowed &&
            !(judge(&policy, run, error) && judge(&policy, json_get(step, "version_cmd"), error)))
            return false;
        if (!find_programs(run, &runbook->steps[i].programs, error))
            return false;
    }
    return true;
}

/* "name" follows "id", and so wins. */
#define AT(member) offsetof(struct runbook_step, member)
static const struct form_field step_fields[] = {
    {"run", FORM_TEXT, AT(run), "its shell text", .required = true, .check = check_command},
    {"id", FORM_TEXT, AT(name), .check = check_name},
    {"name", FORM_TEXT, AT(name), .check = check_name},
    {"description", FORM_ANY},
    {"version_cmd", FORM_TEXT, AT(version_command), .check = check_command},
    {"timeout_seconds", FORM_NUMBER, AT(timeout_s), .min = 1, .max = TIMEOUT_MAX_S},
    {0},
};
#undef AT

static const struct runbook_step step_defaults = {.timeout_s = TIMEOUT_DEFAULT_S};
static const struct form step_form = {"a step", step_fields, sizeof step_defaults, &step_defaults,
                                      .is_strict = true};

#define AT(member) offsetof(struct runbook, member)
static const struct form_field runbook_fields[] = {
    {"version", FORM_TEXT, AT(version), .check = check_version},
    {"steps", FORM_RECORDS, AT(steps), .form = &step_form, .count_offset = AT(step_count)},
    {"id", FORM_TEXT, AT(name), .check = check_name},
    {"name", FORM_TEXT, AT(name), .check = check_name},
    {"description", FORM_ANY},
    {"approved", FORM_ANY},
    {"allowed_commands", FORM_TEXTS, AT(allowed_commands), .check = check_command},
    {0},
};

static const struct form runbook_form = {"a runbook", runbook_fields, sizeof(struct runbook),
                                         .is_strict = true, .finish = finish};

bool runbook_parse(struct runbook *runbook, const char *text, size_t length, struct error *error)
{
    *runbook = (struct runbook){0};
    if (length > RUNBOOK_SIZE_MAX)
        return error_set(error, ERROR_LIMIT, "a runbook may have %zu KiB", RUNBOOK_SIZE_MAX / KIB);
    runbook->digest = digest_of(text, length);

    runbook->document = yaml_parse(text, length, error);
    return runbook->document && form_read(&runbook_form, runbook->document, runbook, error);
}

void runbook_clear(struct runbook *runbook)
{
    for (size_t i = 0; i < runbook->step_count; i++)
        strlist_clear(&runbook->steps[i].programs);
    form_clear(&runbook_form, runbook);
    json_free(runbook->document);
    *runbook = (struct runbook){0};
}
