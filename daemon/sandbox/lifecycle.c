#include "daemon/sandbox/lifecycle.h"

#include "common/text.h"
#include "daemon/bridge/bridge.h"
#include "daemon/changes/review_boot.h"
#include "daemon/home/git_env.h"
#include "daemon/receipts/receipts.h"
#include "daemon/sandbox/areas.h"
#include "daemon/sandbox/boot.h"
#include "daemon/sandbox/drift.h"
#include "daemon/sandbox/envelope.h"
#include "daemon/sandbox/naming.h"
#include "daemon/sandbox/provision.h"
#include "daemon/sandbox/writable.h"

bool lifecycle_check(const struct sandbox *sandbox, struct strlist *withheld, struct error *error)
{
    const struct view_request view = areas_view(sandbox, &sandbox->plan);
    const struct bridge_request bridge = areas_bridge(sandbox);
    const char *named_key = settings_text(&sandbox->settings, SETTING_RECEIPT_KEY_FILE);

    if (!receipts_check_plan(sandbox->services->receipts, &sandbox->plan, named_key,
                             sandbox->call->progress, error) ||
        !bridge_check(&bridge, error) || !git_env_check(&sandbox->settings, error) ||
        !view_check(&view, error) || !writable_check(&sandbox->plan, error))
        return false;
    if (!sandbox->project || !sandbox->project->file)
        return true;

    AUTO_JSON struct json *in_force =
        project_settings(sandbox->project, &sandbox->settings, withheld, error);
    return in_force != NULL;
}

char *lifecycle_describe_withheld(const struct sandbox *sandbox, const struct strlist *withheld)
{
    AUTO_FREE char *names = text_sample(withheld);

    if (withheld->count == 0)
        return NULL;
    return text_printf(
        "%s is not trusted, so these do not apply: %s; read it, then run `brig trust`",
        sandbox->project->file, names);
}

/* Says what is about to be trusted, and why there is a boot. */
static bool announce(const struct sandbox *sandbox, const struct credentials *credentials,
                     const struct strlist *changes, const struct strlist *withheld,
                     struct error *error)
{
    const struct progress *progress = sandbox->call->progress;
    AUTO_FREE char *slug = sandbox->label ? naming_slug(sandbox->label) : NULL;
    AUTO_FREE char *shown = sandbox->label ? text_printable(sandbox->label) : NULL;
    AUTO_FREE char *changed = strlist_join(changes, " and ");
    AUTO_FREE char *untrusted = lifecycle_describe_withheld(sandbox, withheld);
    AUTO_JSON struct json *envelope = envelope_new(sandbox, credentials, error);

    if (!envelope)
        return false;
    if (!sandbox->record && !text_equal(slug, sandbox->label))
        progress_say(progress, PROGRESS_NOTE, "in names and paths, \"%s\" becomes %s", shown, slug);
    if (changes->count > 0)
        progress_say(progress, PROGRESS_NOTE, "restarting %s for its new %s", sandbox->name,
                     changed);

    if (sandbox->call->request->wants_progress) {
        struct json *line = json_new(JSON_OBJECT);

        json_set_string(line, "progress", "envelope");
        json_set(line, "envelope", STEAL(envelope));
        call_send(sandbox->call, line);
    }
    if (untrusted)
        progress_say(progress, PROGRESS_WARNING, "%s", untrusted);
    return true;
}

/* What a sandbox with no known plan holds cannot be told from what others do. */
static bool check_with_driver(const struct sandbox *sandbox, bool is_running, struct error *error)
{
    const struct driver *driver = sandbox->handle.driver;
    const struct plan *running = is_running ? sandbox->record->plan : NULL;

    return !driver->check || (is_running && !running) ||
           driver->check(&sandbox->plan, running, error);
}

/* A sandbox that is stopped loses nothing by hearing of this at its boot. */
static bool check_review(const struct sandbox *sandbox, const struct strlist *changes,
                         struct error *error)
{
    const struct view_request view = areas_view(sandbox, &sandbox->plan);

    return !sandbox->plan.view.review || !strlist_has(changes, PLAN_WORD_FILES) ||
           review_check_hidden(&view, error);
}

/* A change waits for no sandbox that has the secret only as a command's variable, so the last thing
 * that a request does is to look at the store again. */
static bool catch_up(const struct sandbox *sandbox, struct credentials *credentials,
                     struct command_env *env, struct error *error)
{
    while (credentials_are_stale(credentials))
        if (!provision_command(sandbox, credentials, env, error))
            return false;
    return true;
}

/* Every check comes before boot_run, which makes the first change. */
static bool ensure_cold(struct sandbox *sandbox, const struct sandbox_status *status,
                        const struct strlist *changes, struct command_env *env, struct error *error)
{
    const struct credential_request request = areas_credentials(sandbox);
    AUTO_STRLIST struct strlist withheld = {0};

    if (!drift_confirm(sandbox, status, changes, error) ||
        !lifecycle_check(sandbox, &withheld, error) ||
        !check_with_driver(sandbox, status->running, error) ||
        !check_review(sandbox, changes, error))
        return false;

    AUTO_CREDENTIALS struct credentials *credentials =
        credentials_resolve(&request, CREDENTIALS_FOR_BOOT, error);
    return credentials && announce(sandbox, credentials, changes, &withheld, error) &&
           boot_run(sandbox, status->running, credentials, env, error) &&
           catch_up(sandbox, credentials, env, error);
}

/* A choice that the running sandbox already satisfies is still one to remember. */
static bool remember_choices(struct sandbox *sandbox, struct error *error)
{
    AUTO_JSON struct json *choices = settings_choices(&sandbox->settings);
    if (json_equal(choices, sandbox->record->choices))
        return true;

    struct record fields = *sandbox->record;
    fields.choices = choices;
    AUTO_RECORD const struct record *record = record_new(&fields);
    return sandbox_store(sandbox, record, error);
}

static bool ensure_warm(struct sandbox *sandbox, struct command_env *env, struct error *error)
{
    const struct credential_request request = areas_credentials(sandbox);

    if (!git_env_check(&sandbox->settings, error))
        return false;

    AUTO_CREDENTIALS struct credentials *credentials =
        credentials_resolve(&request, CREDENTIALS_FOR_EXEC, error);
    return credentials && provision_backup(sandbox, error) &&
           provision_command(sandbox, credentials, env, error) &&
           remember_choices(sandbox, error) && catch_up(sandbox, credentials, env, error);
}

bool lifecycle_ensure(struct sandbox *sandbox, struct command_env *env, struct error *error)
{
    struct sandbox_status status;
    AUTO_STRLIST struct strlist changes = {0};

    if (!sandbox_status(sandbox, &status, error))
        return false;
    if (status.running)
        drift_find(sandbox->record, &sandbox->plan, &changes);

    return status.running && changes.count == 0
               ? ensure_warm(sandbox, env, error)
               : ensure_cold(sandbox, &status, &changes, env, error);
}
