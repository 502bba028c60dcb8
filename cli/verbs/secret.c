#include "cli/verbs/secret.h"

#include "cli/client.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "cli/table.h"
#include "common/child.h"
#include "common/clock.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/text.h"

#include <unistd.h>

/* The daemon refuses a value of more than 64 KiB; this much still fits a request as JSON. */
#define INPUT_SIZE_MAX (128 * KIB)

enum {
    /* A terminal drops what is typed past the end of its line buffer, which may be this small. */
    TYPED_LENGTH_MAX = 1000,
};

/* The limit that a read has met is not the one that the user should aim at. */
static bool explain_limit(struct error *error)
{
    return error->code == ERROR_LIMIT &&
           error_set(error, ERROR_LIMIT, "a secret may be 64 KiB at most");
}

static bool read_from_file(const char *path, struct buffer *value, struct error *error)
{
    return input_read(path, INPUT_SIZE_MAX, value, error) || explain_limit(error);
}

static bool read_from_pipe(struct buffer *value, struct error *error)
{
    if (!read_from_file("-", value, error))
        return false;
    size_t length = value->length;
    if (length && value->data[length - 1] == '\n') {
        length -= length > 1 && value->data[length - 2] == '\r' ? 2 : 1;
        buffer_truncate(value, length);
    }
    return true;
}

static bool read_from_terminal(struct invocation *invocation, struct buffer *value,
                               struct error *error)
{
    /* Nobody should fetch a token only to hear that there is nowhere to keep it. */
    AUTO_JSON struct json *request = client_new_request(invocation, "secret.ls");
    AUTO_JSON struct json *listing = client_call(invocation, request, error);
    if (!listing || !prompt_line("Value (hidden): ", true, value, error))
        return false;
    return value->length <= TYPED_LENGTH_MAX ||
           error_set(error, ERROR_LIMIT,
                     "a terminal may cut a value this long; pipe it in, or use -f FILE");
}

static void attach_value(struct invocation *invocation, const struct buffer *value)
{
    json_set(invocation->request, "value",
             json_new_scalar(JSON_STRING, buffer_text(value), value->length));
}

static bool prepare_value(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *file = json_take(invocation->request, "file");
    CLEANUP(buffer_wipe) struct buffer value = {0};
    bool read;
    if (file)
        read = read_from_file(json_string(file), &value, error);
    else if (isatty(STDIN_FILENO))
        read = read_from_terminal(invocation, &value, error);
    else
        read = read_from_pipe(&value, error);
    if (read)
        attach_value(invocation, &value);
    return read;
}

static void show_stored(struct invocation *invocation, const struct json *reply)
{
    AUTO_FREE char *store = text_printable(json_get_string(reply, "store"));
    if (!invocation->quiet)
        output_print(stdout, STYLE_PLAIN, "stored %s in %s\n",
                     json_get_string(invocation->request, "secret"), store);
}

static void show_deleted(struct invocation *invocation, const struct json *reply)
{
    (void)reply;
    if (!invocation->quiet)
        output_print(stdout, STYLE_PLAIN, "deleted %s\n",
                     json_get_string(invocation->request, "secret"));
}

/* A pipe gets the bytes as they are. */
static bool print_value(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *reply = client_call(invocation, invocation->request, error);
    const struct json *value = json_get(reply, "value");
    if (!value)
        return false;
    if (!isatty(STDOUT_FILENO))
        return fd_write_all(STDOUT_FILENO, value->text, value->length, error);

    CLEANUP(buffer_wipe) struct buffer shown = {0};
    text_add_printable(&shown, value->text, value->length, "\n\t");
    buffer_add_char(&shown, '\n');
    return fd_write_all(STDOUT_FILENO, shown.data, shown.length, error);
}

static char *format_time(int64_t wall_ms)
{
    return wall_ms ? output_local_time(wall_ms) : NULL;
}

static void show_list(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    const struct json *secrets = json_get(reply, "secrets");
    if (json_count(secrets) == 0) {
        output_print(stderr, STYLE_DIM, "No secrets. `brig secret import AGENT` adds a login.\n");
        return;
    }

    CLEANUP(table_clear) struct table table = {0};
    TABLE_ROW(&table, "SECRET", "UPDATED", "EXPIRES", "ORIGIN");
    for (size_t i = 0; i < secrets->count; i++) {
        const struct json *secret = secrets->items[i];
        AUTO_FREE char *updated = format_time(json_get_int(secret, "modified", 0));
        AUTO_FREE char *expires = format_time(json_get_int(secret, "expires", 0));
        TABLE_ROW(&table, json_get_string(secret, "name"), updated, expires,
                  json_get_string(secret, "origin"));
    }
    table_print(&table, stdout);
}

/* It runs here, not in brigd, so that a password manager can ask its questions on the terminal. */
static bool capture_command(const char *command, struct buffer *output, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", command);
    AUTO_STRLIST struct strlist env = {0};
    env_add_own(&env);

    int ends[2];
    if (!fd_pipe(ends, error))
        return false;
    struct child_spec spec = {&argv, &env, .foreground = true};
    pid_t pid = child_start(&spec, (const int[]){STDIN_FILENO, ends[1], STDERR_FILENO}, error);
    fd_close(&ends[1]);
    bool captured =
        pid >= 0 && (fd_read_all(ends[0], INPUT_SIZE_MAX, output, error) || explain_limit(error));
    fd_close(&ends[0]);

    int status;
    if (!captured || !child_wait(pid, DEADLINE_NEVER, &status, error))
        return false;
    return status == 0 ||
           error_set(error, ERROR_FAILED, "the command ended with status %d, so nothing was stored",
                     status);
}

static bool prepare_import(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *command = json_take(invocation->request, "command");
    if (!command)
        return true;
    CLEANUP(buffer_wipe) struct buffer output = {0};
    if (!capture_command(json_string(command), &output, error))
        return false;
    attach_value(invocation, &output);
    return true;
}

static void show_imported(struct invocation *invocation, const struct json *reply)
{
    bool dry_run = json_get_bool(invocation->request, "dryRun");
    const struct json *secrets = json_get(reply, "secrets");
    for (size_t i = 0; i < json_count(secrets); i++) {
        const struct json *secret = secrets->items[i];
        const char *name = json_get_string(secret, "name");
        AUTO_FREE char *origin = text_printable(json_get_string(secret, "origin"));
        output_print(stdout, STYLE_PLAIN, "%s %s%s from %s\n", name, dry_run ? "would be " : "",
                     json_get_string(secret, "outcome"), origin);
        if (json_get_bool(secret, "expired"))
            output_print(stderr, STYLE_YELLOW,
                         "%s has expired; if the agent cannot renew it, log in again\n", name);
    }
}

static const struct param name_params[] = {{"NAME", "secret", PARAM_REQUIRED}, {0}};

static const struct flag value_flags[] = {
    {"file", 'f', "FILE", "file", "take the value from a file, byte for byte"},
    {0},
};

const struct verb secret_verbs[] = {
    {
        .name = "secret create",
        .summary = "store a secret from standard input, a hidden prompt or a file",
        .params = name_params,
        .flags = value_flags,
        .op = "secret.create",
        .prepare = prepare_value,
        .show = show_stored,
    },
    {
        .name = "secret read",
        .summary = "print a secret's value",
        .params = name_params,
        .op = "secret.read",
        .run = print_value,
    },
    {
        .name = "secret update",
        .summary = "replace a secret's value",
        .params = name_params,
        .flags = value_flags,
        .op = "secret.update",
        .prepare = prepare_value,
        .show = show_stored,
    },
    {
        .name = "secret delete",
        .summary = "delete a secret",
        .traits = VERB_CONFIRMS,
        .params = name_params,
        .op = "secret.delete",
        .show = show_deleted,
    },
    {
        .name = "secret ls",
        .summary = "list the secrets, without their values",
        .traits = VERB_REPORTS,
        .op = "secret.ls",
        .show = show_list,
    },
    {
        .name = "secret import",
        .summary = "fill a profile's secrets from your logins on the host",
        .traits = VERB_REPORTS | VERB_CONFIRMS,
        .params = (const struct param[]){{"AGENT", "agent", PARAM_REQUIRED},
                                         {"NAME", "secrets", PARAM_REST},
                                         {0}},
        .flags =
            (const struct flag[]){
                {"dry-run", 0, NULL, "dryRun", "say what would be stored, and store nothing"},
                {"from-command", 0, "CMD", "command", "take the value from a command's output"},
                {0},
            },
        .op = "secret.import",
        .prepare = prepare_import,
        .show = show_imported,
    },
    {
        .name = "secret save",
        .summary = "keep the login that was made in a running sandbox",
        .traits = VERB_ADDRESSES | VERB_REPORTS | VERB_CONFIRMS,
        .params = verb_agent_params,
        .op = "secret.save",
        .show = show_imported,
    },
    {0},
};
