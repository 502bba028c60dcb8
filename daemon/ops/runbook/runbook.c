#include "daemon/ops/runbook/runbook.h"

#include "common/suggest.h"
#include "common/text.h"
#include "daemon/lib/yaml.h"
#include "daemon/ops/runbook/shell_line.h"

#include <stdlib.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    LIST_MAX = 256, /* steps, entries of allowed_commands, and programs in one step */
    NAME_LENGTH_MAX = 200,
    COMMAND_LENGTH_MAX = 32 * 1024,
    TIMEOUT_DEFAULT_S = 60 * 60,
    TIMEOUT_MAX_S = 24 * 60 * 60,
};

static const char *const runbook_fields[] = {
    "version", "name", "id", "description", "approved", "allowed_commands", "steps", NULL,
};

static const char *const step_fields[] = {
    "name", "id", "description", "run", "version_cmd", "timeout_seconds", NULL,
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

static bool check_fields(const struct json *object, const char *const *fields, struct error *error)
{
    for (size_t i = 0; i < object->count; i++) {
        struct suggestion guess = {.typed = object->items[i]->key};
        const char *const *field = fields;
        for (; *field && !text_equal(*field, guess.typed); field++)
            suggestion_offer(&guess, *field);
        if (!*field) {
            yaml_fail(object->items[i], error, "unknown field \"%s\"", guess.typed);
            return suggestion_explain(&guess, error);
        }
    }
    return true;
}

/* Any scalar is text, since `run: false` names a program. NULL is left for an absent one. */
static bool read_text(const struct json *node, const char *what, size_t limit, const char **text,
                      struct error *error)
{
    if (!node)
        return true;
    if (!node->text || strlen(node->text) != node->length ||
        strspn(node->text, " \t\r\n") == node->length)
        return yaml_fail(node, error, "%s must be text, and not empty", what);
    if (node->length > limit)
        return yaml_fail(node, error, "%s is longer than %zu bytes", what, limit);
    *text = node->text;
    return true;
}

static bool read_name(const struct json *object, const char **name, struct error *error)
{
    return read_text(json_get(object, "id"), "id", NAME_LENGTH_MAX, name, error) &&
           read_text(json_get(object, "name"), "name", NAME_LENGTH_MAX, name, error);
}

static bool check_list(const struct json *list, struct error *error)
{
    if (!json_is(list, JSON_ARRAY))
        return yaml_fail(list, error, "%s must be a list", list->key);
    return list->count <= LIST_MAX ||
           yaml_fail(list, error, "%s has more than %d entries", list->key, LIST_MAX);
}

static bool read_policy(const struct json *list, struct policy *policy, struct error *error)
{
    if (!check_list(list, error))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        const char *text = "";
        if (!read_text(list->items[i], "an allowed command", COMMAND_LENGTH_MAX, &text, error))
            return false;
        struct shell_line *entry = ARRAY_PUSH(policy->entries, policy->count);
        shell_line_init(entry, text);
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
    if (!policy || !node)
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
        if (programs->count > LIST_MAX)
            return yaml_fail(run, error, "a step runs more than %d programs", LIST_MAX);
    }
    return true;
}

static bool read_step(const struct json *node, const struct policy *policy,
                      struct runbook_step *step, struct error *error)
{
    const struct json *run = json_get(node, "run");
    const struct json *version = json_get(node, "version_cmd");
    const struct json *timeout = json_get(node, "timeout_seconds");
    if (json_is(node, JSON_OBJECT) && !check_fields(node, step_fields, error))
        return false;
    if (!run)
        return yaml_fail(node, error, "a step needs `run`, as in `- run: make test`");

    step->timeout_s = TIMEOUT_DEFAULT_S;
    if (timeout &&
        (!timeout->text || !text_to_int(timeout->text, 1, TIMEOUT_MAX_S, &step->timeout_s)))
        return yaml_fail(timeout, error, "timeout_seconds must be a whole number from 1 to %d",
                         TIMEOUT_MAX_S);

    return read_name(node, &step->name, error) &&
           read_text(run, "run", COMMAND_LENGTH_MAX, &step->run, error) &&
           read_text(version, "version_cmd", COMMAND_LENGTH_MAX, &step->version_command, error) &&
           judge(policy, run, error) && judge(policy, version, error) &&
           find_programs(run, &step->programs, error);
}

static bool read_steps(struct runbook *runbook, struct error *error)
{
    const struct json *steps = json_get(runbook->document, "steps");
    const struct json *allowed = json_get(runbook->document, "allowed_commands");
    CLEANUP(policy_clear) struct policy policy = {0};
    if ((steps && !check_list(steps, error)) || (allowed && !read_policy(allowed, &policy, error)))
        return false;
    if (!steps || steps->count == 0)
        return error_set(error, ERROR_INVALID, "a runbook needs `steps`, each with a `run`");

    runbook->is_restricted = allowed != NULL;
    for (size_t i = 0; i < steps->count; i++) {
        struct runbook_step *step = ARRAY_PUSH(runbook->steps, runbook->step_count);
        if (!read_step(steps->items[i], allowed ? &policy : NULL, step, error))
            return false;
    }
    return true;
}

bool runbook_parse(struct runbook *runbook, const char *text, size_t length, struct error *error)
{
    *runbook = (struct runbook){0};
    if (length > RUNBOOK_SIZE_MAX)
        return error_set(error, ERROR_LIMIT, "a runbook may have %zu KiB", RUNBOOK_SIZE_MAX / KIB);
    runbook->digest = digest_of(text, length);

    const struct json *document = runbook->document = yaml_parse(text, length, error);
    if (!document ||
        (json_is(document, JSON_OBJECT) && !check_fields(document, runbook_fields, error)))
        return false;

    const struct json *version = json_get(document, "version");
    if (version && json_get_int(document, "version", 0) != FORMAT_VERSION)
        return yaml_fail(version, error, "this brig reads runbooks of version %d", FORMAT_VERSION);
    runbook->claims_approval = json_get(document, "approved") != NULL;
    return read_name(document, &runbook->name, error) && read_steps(runbook, error);
}

void runbook_clear(struct runbook *runbook)
{
    for (size_t i = 0; i < runbook->step_count; i++)
        strlist_clear(&runbook->steps[i].programs);
    free(runbook->steps);
    json_free(runbook->document);
    *runbook = (struct runbook){0};
}
