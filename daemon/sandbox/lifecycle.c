#include "daemon/sandbox/lifecycle.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"
#include "daemon/bridge/bridge.h"
#include "daemon/changes/view_host.h"
#include "daemon/home/git_env.h"
#include "daemon/home/note.h"
#include "daemon/home/seed.h"
#include "daemon/image/image.h"
#include "daemon/receipts/receipts.h"
#include "daemon/sandbox/boot_limiter.h"
#include "daemon/sandbox/drift.h"
#include "daemon/sandbox/envelope.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/naming.h"
#include "daemon/server/events.h"

void command_env_clear(struct command_env *env)
{
    strlist_clear(&env->variables);
    strlist_clear(&env->stored);
    strlist_clear(&env->agent_args);
}

static void publish(const struct target *target, const char *what, const struct error *failure)
{
    AUTO_JSON struct json *event = json_new(JSON_OBJECT);
    json_set_string(event, "event", what);
    json_set_string(event, "sandbox", target->name);
    json_set_int(event, "time", clock_wall_ms());
    json_set_string(event, "agent", target->plan.profile);
    json_set_string(event, "error", failure ? failure->message : NULL);
    events_publish(target->call->services->events, event);
}

/* Stores the target's choices. `started` is the plan that it runs with; NULL before the first. */
static bool remember(struct target *target, const struct json *started, const char *directories,
                     struct error *error)
{
    const struct plan *plan = &target->plan;
    AUTO_JSON struct json *choices = settings_choices(&target->settings);
    AUTO_RECORD const struct record *record = record_new(&(struct record){
        .agent = plan->profile,
        .name = target->call->request->name,
        .project = plan->view.project,
        .workspace = plan->workspace,
        .runtime = plan->runtime.name,
        .program = plan->runtime.program,
        .directories = directories,
        .choices = choices,
        .plan = started,
    });
    return target_store(target, record, error);
}

static bool stop(struct target *target, const char *reason, struct error *error)
{
    bool was_running;
    struct instance instance;
    const struct driver *driver = target_last_driver(target, &instance, error);
    if (!driver || !target_is_running(target, &was_running, error) ||
        !driver->stop(&instance, target->call->progress, error))
        return false;
    secret_cache_forget(target->call->services->secrets, target->name);
    view_after_stop(target);
    if (was_running) {
        struct json *details = json_new(JSON_OBJECT);
        json_set_string(details, "reason", reason);
        receipts_record(target->call, "stop", target->name, details);
        publish(target, "stopped", NULL);
    }
    return true;
}

/* Frees what the runtime that made the sandbox holds for it. */
static bool dismantle(struct target *target, struct error *error)
{
    struct instance instance;
    const struct driver *driver = target_last_driver(target, &instance, error);
    return driver && driver->remove(&instance, error);
}

static bool erase(struct target *target, struct error *error)
{
    if (!dismantle(target, error) || !inventory_erase(target->sandbox, error))
        return false;
    image_release(target->call->services->images, target->dir);
    return true;
}

/* The image comes first, so that a running sandbox is not ended for a boot that cannot happen. */
static bool start(struct target *target, const struct json *planned, bool is_running,
                  struct image *image, struct error *error)
{
    if ((!target->record && !remember(target, NULL, NULL, error)) ||
        !image_ensure(target, image, error) || !view_save(target, error))
        return false;
    if (is_running && !stop(target, "restart", error))
        return false;
    bool changes_runtime =
        target->record->runtime && !text_equal(target->record->runtime, target->driver->name);
    if ((changes_runtime && !dismantle(target, error)) ||
        !file_make_dirs(target->workspace, 0700, error) || !seed_workspace(target, error) ||
        !note_write(target, error) || !view_prepare(target, error))
        return false;

    /* The record goes first, so that the next daemon adopts the sandbox if this one is killed. */
    AUTO_FREE char *directories = drift_directories(&target->plan);
    return remember(target, planned, directories, error) &&
           target->driver->start(&target->instance, &target->plan, image, target->call->progress,
                                 error);
}

/* Options that did not boot are not remembered. */
static void roll_back(struct target *target, const struct record *previous)
{
    AUTO_ERROR struct error error = {0};
    bool undone = true;
    if (!previous && target->record)
        undone = erase(target, &error);
    else if (previous && text_equal(previous->runtime, target->record->runtime))
        undone = target_store(target, previous, &error);
    if (!undone)
        progress_say(target->call->progress, PROGRESS_WARNING, "%s", error.message);
}

static bool announce(struct target *target, const struct credentials *credentials,
                     const struct strlist *changes, struct error *error)
{
    const struct progress *progress = target->call->progress;
    const char *name = target->call->request->name;
    AUTO_FREE char *slug = name ? naming_slug(name) : NULL;
    AUTO_FREE char *shown = name ? text_printable(name) : NULL;
    AUTO_JSON struct json *envelope = envelope_new(target, credentials, error);
    if (!envelope)
        return false;
    if (!target->record && !text_equal(slug, name))
        progress_say(progress, PROGRESS_NOTE, "in names and paths, \"%s\" becomes %s", shown, slug);
    if (changes->count > 0) {
        AUTO_FREE char *changed = strlist_join(changes, " and ");
        progress_say(progress, PROGRESS_NOTE, "restarting %s for its new %s", target->name,
                     changed);
    }
    if (target->call->request->wants_progress) {
        struct json *line = json_new(JSON_OBJECT);
        json_set_string(line, "progress", "envelope");
        json_set(line, "envelope", STEAL(envelope));
        call_send(target->call, line);
    }
    inventory_set_activity(target->sandbox, "starting");
    publish(target, "starting", NULL);
    return true;
}

static bool boot(struct target *target, const struct json *planned, bool is_running,
                 struct error *error)
{
    AUTO_RECORD const struct record *previous = record_retain(target->record);
    AUTO_IMAGE struct image image = {0};
    uint64_t ticket = boot_limiter_enter(target->call->services->limiter);
    bool started = start(target, planned, is_running, &image, error);
    boot_limiter_leave(target->call->services->limiter, ticket);
    if (started || error->code != ERROR_CONFIRM)
        receipts_record_boot(target, image.reference ? &image : NULL, started ? NULL : error);
    if (started)
        view_after_start(target);
    else
        roll_back(target, previous);
    inventory_set_activity(target->sandbox, NULL);
    publish(target, started ? "started" : "failed", started ? NULL : error);
    return started;
}

/* A choice that the running sandbox already satisfies is still one to remember. */
static bool remember_choices(struct target *target, struct error *error)
{
    AUTO_JSON struct json *choices = settings_choices(&target->settings);
    return json_equal(choices, target->record->choices) ||
           remember(target, target->record->plan, target->record->directories, error);
}

static void release_credentials(struct credentials **credentials)
{
    credentials_free(*credentials);
}

bool lifecycle_ensure(struct target *target, struct command_env *env, struct error *error)
{
    struct instance_status status;
    if (!target_status(target, &status, error))
        return false;
    AUTO_JSON struct json *planned = plan_to_json(&target->plan);
    AUTO_STRLIST struct strlist changes = {0};
    if (status.running)
        drift_find(target, planned, &changes);
    bool is_warm = status.running && changes.count == 0;
    if (!is_warm && (!drift_confirm(target, &status, &changes, error) ||
                     !receipts_check_plan(target, error) || !bridge_check(target, error)))
        return false;

    CLEANUP(release_credentials)
    struct credentials *credentials =
        credentials_resolve(target, is_warm ? CREDENTIALS_FOR_EXEC : CREDENTIALS_FOR_BOOT, error);
    if (!credentials)
        return false;
    if (is_warm ? !view_save(target, error) || !remember_choices(target, error)
                : !announce(target, credentials, &changes, error) ||
                      !boot(target, planned, status.running, error))
        return false;
    return credentials_deliver(target, credentials, env, error) &&
           bridge_deliver(target, env, error) && git_env_add(target, &env->variables, error) &&
           seed_trust(target, error);
}

bool lifecycle_stop(struct target *target, struct error *error)
{
    inventory_set_activity(target->sandbox, "stopping");
    return stop(target, "asked", error);
}

bool lifecycle_remove(struct target *target, bool force, struct error *error)
{
    /* Checked first so that a refusal ends nothing, and again once the guest can write no more. */
    if (!force && !view_check_removable(target, error))
        return false;
    inventory_set_activity(target->sandbox, "removing");
    if (!stop(target, "removed", error) || (!force && !view_check_removable(target, error)) ||
        !erase(target, error))
        return false;
    receipts_record(target->call, "remove", target->name, NULL);
    publish(target, "removed", NULL);
    return true;
}
