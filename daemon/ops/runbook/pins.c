#include "daemon/ops/runbook/pins.h"

#include "common/child.h"
#include "common/env.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/stored.h"
#include "daemon/sandbox/sandbox.h"

#include <string.h>

#define PROBE_OUTPUT_MAX (256 * KIB)
#define VERSION_OUTPUT_MAX (2 * KIB)

/* Prints PATH NUL SHA256 NUL for each argument. */
#define MEASURE_SCRIPT                                                      \
    "for name do\n"                                                         \
    "  path=$(command -v -- \"$name\") || path=\n"                          \
    "  case $path in\n"                                                     \
    "    */*) sum=$(PATH=/usr/bin:/bin; sha256sum <\"$path\") || exit ;;\n" \
    "    *) sum= ;;\n"                                                      \
    "  esac\n"                                                              \
    "  printf '%s\\000%s\\000' \"$path\" \"${sum%% *}\"\n"                  \
    "done"

enum {
    PROBE_TIMEOUT_MS = 120 * 1000,
};

static const struct stored_format pins_format = {
    .version = 1, .size_max = 4 * MIB, .is_indented = true, .makes_dir = true};

static bool is_abandoned(void *call)
{
    return call_is_abandoned(call);
}

/* Runs a shell where the steps start, with their PATH and none of their credentials. */
static bool probe(const struct sandbox *sandbox, const struct strlist *argv, size_t output_max,
                  struct child_result *result, struct error *error)
{
    AUTO_STRLIST struct strlist env = {0};
    for (size_t i = 0; i < sandbox->profile->binding_count; i++) {
        const struct binding *binding = &sandbox->profile->bindings[i];
        if (binding->value && text_equal(binding->name, "PATH"))
            env_set(&env, "PATH", binding->value);
    }

    struct command command = {argv, &env, &(struct strlist){0}, sandbox->start_dir};
    struct child_spec how = {
        .timeout_ms = PROBE_TIMEOUT_MS,
        .output_max = output_max,
        .is_cancelled = is_abandoned,
        .context = sandbox->call,
    };
    if (!driver_run(&sandbox->handle, &sandbox->plan, &command, &how, result, error))
        return false;
    if (result->status == 0)
        return true;
    const char *said = result->err.length > 0 ? text_trim(result->err.data) : "no message";
    return error_set(error, ERROR_FAILED, "it ended with status %d: %s", result->status, said);
}

struct json *pins_new(const struct runbook *runbook)
{
    struct json *pins = stored_new(&pins_format);
    json_set_string(pins, "runbook", runbook->digest.hex);
    return pins;
}

/* Each program once, sorted. */
static void list_programs(const struct runbook *runbook, struct strlist *names)
{
    AUTO_STRLIST struct strlist all = {0};
    for (size_t i = 0; i < runbook->step_count; i++)
        strlist_extend(&all, &runbook->steps[i].programs);
    strlist_sort(&all);
    for (size_t i = 0; i < all.count; i++) {
        if (i == 0 || !text_equal(all.items[i], all.items[i - 1]))
            strlist_add(names, all.items[i]);
    }
}

static const char *next_field(const struct buffer *output, size_t *at)
{
    const char *field = *at < output->length ? output->data + *at : "";
    *at += strlen(field) + 1;
    return field;
}

struct json *pins_measure(const struct sandbox *sandbox, const struct runbook *runbook,
                          struct error *error)
{
    AUTO_STRLIST struct strlist names = {0};
    AUTO_STRLIST struct strlist argv = {0};
    list_programs(runbook, &names);
    STRLIST_ADD(&argv, "/bin/sh", "-c", MEASURE_SCRIPT, "sh");
    strlist_extend(&argv, &names);

    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!probe(sandbox, &argv, PROBE_OUTPUT_MAX, &result, error)) {
        error_wrap(error, "cannot look at the programs in %s", sandbox->name);
        return NULL;
    }

    struct json *pins = pins_new(runbook);
    struct json *programs = json_set(pins, "programs", json_new(JSON_OBJECT));
    for (size_t i = 0, at = 0; i < names.count; i++) {
        const char *path = next_field(&result.out, &at);
        const char *sum = next_field(&result.out, &at);
        if (!*path)
            continue;
        struct json *program = json_add(programs, names.items[i], json_new(JSON_OBJECT));
        json_set_string(program, "path", path);
        json_set_string(program, "sha256", *sum ? sum : NULL);
    }
    return pins;
}

bool pins_add_versions(const struct sandbox *sandbox, const struct runbook *runbook,
                       struct json *pins, struct error *error)
{
    struct json *versions = json_set(pins, "versions", json_new(JSON_OBJECT));
    for (size_t i = 0; i < runbook->step_count; i++) {
        const char *command = runbook->steps[i].version_command;
        if (!command || json_get(versions, command))
            continue;

        AUTO_STRLIST struct strlist argv = {0};
        STRLIST_ADD(&argv, "/bin/sh", "-c", command);
        CLEANUP(child_result_clear) struct child_result result = {0};
        if (!probe(sandbox, &argv, VERSION_OUTPUT_MAX, &result, error))
            return error_wrap(error, "the version_cmd of step %zu failed", i + 1);

        /* Some programs print their version on stderr. */
        const struct buffer *said = result.out.length > 0 ? &result.out : &result.err;
        AUTO_FREE char *version = text_copy(buffer_text(said));
        json_set_string(versions, command, text_trim(version));
    }
    return true;
}

static void note_change(struct json *drift, const char *subject, const char *was, const char *now)
{
    if (text_equal(was, now))
        return;
    struct json *change = json_push(drift, json_new(JSON_OBJECT));
    json_set_string(change, "subject", subject);
    json_set_string(change, "was", was);
    json_set_string(change, "now", now ? now : "absent");
}

static char *describe_program(const struct json *program)
{
    const char *path = json_get_string(program, "path");
    const char *sum = json_get_string(program, "sha256");
    return sum ? text_printf("%s sha256:%s", path, sum) : text_copy(path);
}

void pins_compare(const struct json *pinned, const struct json *now, struct json *drift)
{
    note_change(drift, "the runbook", json_get_string(pinned, "runbook"),
                json_get_string(now, "runbook"));
    bool same_runbook = json_count(drift) == 0;

    /* A pin that an edited runbook has no use for was not measured again. */
    const struct json *programs = json_get(pinned, "programs");
    const struct json *programs_now = json_get(now, "programs");
    for (size_t i = 0; programs_now && json_is(programs, JSON_OBJECT) && i < programs->count; i++) {
        const char *name = programs->items[i]->key;
        AUTO_FREE char *was = describe_program(programs->items[i]);
        AUTO_FREE char *is = describe_program(json_get(programs_now, name));
        if (is || same_runbook)
            note_change(drift, name, was, is);
    }

    const struct json *versions = json_get(now, "versions");
    for (size_t i = 0; i < json_count(versions); i++) {
        const char *command = versions->items[i]->key;
        note_change(drift, command, json_get_string(json_get(pinned, "versions"), command),
                    json_string(versions->items[i]));
    }
}

static char *pins_path(const struct sandbox *sandbox, const char *file)
{
    struct digest digest = digest_of(file, strlen(file));
    return text_printf("%s/pins/%s/%s.json", sandbox->call->locations->state_dir, sandbox->name,
                       digest.hex);
}

/* The same file, with the links among its directories resolved. */
static char *resolved_name(const char *file)
{
    AUTO_ERROR struct error unresolved = {0};
    AUTO_FREE char *parent = path_parent(file);
    AUTO_FREE char *dir = path_resolve(parent, NULL, NULL, &unresolved);
    return dir ? path_join(dir, path_base(file)) : text_copy(file);
}

static bool save_as(const struct sandbox *sandbox, const char *file, struct json *pins,
                    struct error *error)
{
    AUTO_FREE char *path = pins_path(sandbox, file);
    return stored_write(&pins_format, path, pins, FILE_DURABLE, error);
}

bool pins_save(const struct sandbox *sandbox, const char *file, struct json *pins,
               struct error *error)
{
    AUTO_FREE char *resolved = resolved_name(file);
    return save_as(sandbox, file, pins, error) &&
           (text_equal(resolved, file) || save_as(sandbox, resolved, pins, error));
}

static struct json *load_as(const struct sandbox *sandbox, const char *file, struct error *error)
{
    AUTO_FREE char *path = pins_path(sandbox, file);
    struct json *pins = stored_read(&pins_format, path, error);
    if (!pins && error->code == ERROR_INVALID)
        error_set(error, ERROR_INVALID, "the pins in %s are damaged; run `brig runbook pin` again",
                  path);
    return pins;
}

struct json *pins_load(const struct sandbox *sandbox, const char *file, struct error *error)
{
    struct json *pins = load_as(sandbox, file, error);
    if (pins || !error_forgive(error, ERROR_NOT_FOUND))
        return pins;
    AUTO_FREE char *resolved = resolved_name(file);
    return load_as(sandbox, resolved, error);
}
