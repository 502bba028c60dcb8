#include "cli/verbs/profile.h"

#include "cli/client.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "cli/table.h"
#include "common/child.h"
#include "common/clock.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As the daemon's limit; it is here so that an endless input is refused, not read. */
#define TEXT_SIZE_MAX (256 * KIB)

static void add_row(struct table *table, const struct json *profile)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_add(&names, json_get_string(profile, "name"));
    json_to_strings(json_get(profile, "aliases"), &names);
    AUTO_FREE char *name = strlist_join(&names, ", ");

    const char *source = json_get_string(profile, "source");
    const char *path = json_get_string(profile, "path");
    AUTO_FREE char *from =
        text_printf("%s%s", path ? path_base(path) : source,
                    text_equal(source, "override") ? " (overrides built-in)" : "");
    const char *summary = json_get_string(profile, "desc");
    AUTO_FREE char *about =
        text_printf("%s%s", summary ? summary : "",
                    json_get_bool(profile, "unpublished") ? " (needs --image)" : "");
    TABLE_ROW(table, name, json_get_string(profile, "kind"), from, about);
}

static void show_list(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    CLEANUP(table_clear) struct table table = {0};
    TABLE_ROW(&table, "PROFILE", "KIND", "FROM", "DESCRIPTION");
    const struct json *profiles = json_get(reply, "profiles");
    for (size_t i = 0; i < json_count(profiles); i++)
        add_row(&table, profiles->items[i]);
    table_print(&table, stdout);
    fflush(stdout);

    const struct json *problems = json_get(reply, "problems");
    for (size_t i = 0; i < json_count(problems); i++) {
        AUTO_FREE char *message = text_printable(json_get_string(problems->items[i], "message"));
        output_print(stderr, STYLE_YELLOW, "cannot use %s\n", message);
    }
}

static void show_saved(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    AUTO_FREE char *path = text_printable(json_get_string(reply, "path"));
    output_print(stdout, STYLE_PLAIN, "saved %s as %s%s\n", json_get_string(reply, "name"), path,
                 json_get_bool(reply, "overrides") ? ", which overrides the built-in" : "");
    if (json_get(reply, "backup"))
        output_print(stdout, STYLE_DIM, "what it replaced is in %s.bak\n", path);
}

static bool export(struct invocation *invocation, struct error *error)
{
    json_set_bool(invocation->request, "asJson", invocation->json);
    AUTO_JSON struct json *reply = client_call(invocation, invocation->request, error);
    if (!reply)
        return false;

    const struct json *text = json_get(reply, "text");
    if (!text)
        show_saved(invocation, reply);
    else if (isatty(STDOUT_FILENO))
        output_print(stdout, STYLE_PLAIN, "%s", text->text);
    else
        return fd_write_all(STDOUT_FILENO, text->text, text->length, error);
    return true;
}

/* Sends a profile's text with the request, and shows where it was saved. */
static bool submit(struct invocation *invocation, struct json *request, const struct buffer *text,
                   struct error *error)
{
    json_set(request, "text", json_new_scalar(JSON_STRING, buffer_text(text), text->length));
    AUTO_JSON struct json *reply = client_call(invocation, request, error);
    if (reply)
        show_saved(invocation, reply);
    return reply != NULL;
}

static bool import(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *file = json_take(invocation->request, "file");
    const char *path = json_string(file);
    AUTO_BUFFER struct buffer text = {0};
    if (!input_read(path, TEXT_SIZE_MAX, &text, error))
        return false;
    return submit(invocation, invocation->request, &text, error) ||
           error_wrap(error, "%s", input_name(path));
}

static bool check_editor(const char *command, const struct strlist *env, struct error *error)
{
    AUTO_FREE char *cwd = getcwd(NULL, 0);
    const char *start = command + strspn(command, " \t\"'");
    AUTO_FREE char *word = text_slice(start, strcspn(start, " \t\"'"));
    AUTO_FREE char *program =
        strchr(word, '/') ? path_absolute(word, cwd, env_get(env, "HOME"), error) : text_copy(word);

    return program && program_check(program, env, error);
}

/* The variable is a command line, as it is for git; the path is only ever an argument. */
static bool run_editor(const char *path, struct error *error)
{
    AUTO_STRLIST struct strlist env = {0};
    env_add_own(&env);
    const char *editor =
        env_get(&env, "VISUAL") ? env_get(&env, "VISUAL") : env_get(&env, "EDITOR");
    AUTO_FREE char *script = text_printf("%s \"$1\"", editor ? editor : "vi");
    if (!check_editor(script, &env, error))
        return false;

    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", script, "sh", path);

    struct child_spec spec = {&argv, &env, .foreground = true};
    pid_t pid =
        child_start(&spec, (const int[]){STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, error);
    int status;
    /* Ctrl-C is the editor's while it runs. */
    void (*on_interrupt)(int) = signal(SIGINT, SIG_IGN);
    bool ended = pid >= 0 && child_wait(pid, DEADLINE_NEVER, &status, error);
    signal(SIGINT, on_interrupt);
    return ended && (status == 0 || error_set(error, ERROR_FAILED,
                                              "the editor ended with status %d; $VISUAL or $EDITOR "
                                              "chooses it",
                                              status));
}

static bool is_unchanged(const struct buffer *text, const struct json *original)
{
    return text->length == original->length &&
           memcmp(buffer_text(text), original->text, text->length) == 0;
}

static bool edit_until_valid(struct invocation *invocation, const char *draft,
                             const struct json *original, struct error *error)
{
    AUTO_JSON struct json *request = client_new_request(invocation, "profile.write");
    for (;;) {
        AUTO_BUFFER struct buffer text = {0};
        if (!run_editor(draft, error) || !file_read(draft, TEXT_SIZE_MAX, &text, error))
            return false;
        if (is_unchanged(&text, original)) {
            output_print(stdout, STYLE_PLAIN, "nothing changed\n");
            return true;
        }
        if (submit(invocation, request, &text, error))
            return true;
        if (!prompt_is_possible())
            return false;
        output_print(stderr, STYLE_RED, "%s\n", error->message);
        if (!prompt_yes("Edit it again?"))
            return false;
        error_clear(error);
    }
}

static char *write_draft(const struct json *text, struct error *error)
{
    const char *dir = getenv("TMPDIR");
    AUTO_FREE char *path = text_printf("%s/brig-profile-XXXXXX.yaml", dir && *dir ? dir : "/tmp");
    AUTO_CLOSE int fd = mkostemps(path, strlen(".yaml"), O_CLOEXEC);
    if (fd < 0) {
        error_errno(error, "cannot make %s", path);
        return NULL;
    }
    return fd_write_all(fd, text->text, text->length, error) ? STEAL(path) : NULL;
}

/* The editor works on a copy, so no sandbox ever sees a half-edited profile. */
static bool edit(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *reply = client_call(invocation, invocation->request, error);
    const struct json *original = json_get(reply, "text");
    AUTO_FREE char *draft = original ? write_draft(original, error) : NULL;
    if (!draft)
        return false;
    if (!edit_until_valid(invocation, draft, original, error))
        return error_set(error, error->code,
                         "%s; nothing was saved, and your text is in %s for `brig profile import`",
                         error->message, draft);
    unlink(draft);
    return true;
}

static void show_removed(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    AUTO_FREE char *path = text_printable(json_get_string(reply, "path"));
    output_print(stdout, STYLE_PLAIN, "deleted %s\n", path);
}

static void show_schema(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    output_json(json_get(reply, "schema"));
}

static const struct param export_params[] = {
    {"AGENT", "agent", PARAM_REQUIRED},
    {"NAME", "saveAs", PARAM_OPTIONAL},
    {0},
};

static const struct flag export_flags[] = {
    {.name = "force", .field = "force", .summary = "replace a profile of that name"},
    {0},
};

const struct verb profile_verbs[] = {
    {
        .name = "profiles",
        .summary = "list the profiles",
        .traits = VERB_REPORTS,
        .op = "profile.ls",
        .show = show_list,
    },
    {
        .name = "profile ls",
        .summary = "list the profiles",
        .traits = VERB_REPORTS | VERB_UNLISTED,
        .op = "profile.ls",
        .show = show_list,
    },
    {
        .name = "profile export",
        .summary = "print a profile, or save a copy of it as NAME",
        .traits = VERB_REPORTS,
        .params = export_params,
        .flags = export_flags,
        .op = "profile.export",
        .run = export,
    },
    {
        .name = "export",
        .summary = "print a profile, or save a copy of it as NAME",
        .traits = VERB_REPORTS | VERB_UNLISTED,
        .params = export_params,
        .flags = export_flags,
        .op = "profile.export",
        .run = export,
    },
    {
        .name = "profile import",
        .summary = "check a profile and add it; - reads standard input",
        .params = (const struct param[]){{"FILE", "file", PARAM_REQUIRED}, {0}},
        .op = "profile.import",
        .run = import,
    },
    {
        .name = "profile edit",
        .summary = "change a profile in your editor",
        .params = verb_agent_params,
        .op = "profile.read",
        .run = edit,
    },
    {
        .name = "profile rm",
        .summary = "delete a profile's file",
        .params = verb_agent_params,
        .op = "profile.rm",
        .show = show_removed,
    },
    {
        .name = "profile schema",
        .summary = "print the JSON Schema of a profile file",
        .op = "profile.schema",
        .show = show_schema,
    },
    {0},
};
