#include "daemon/sandbox/boot.h"

#include "common/file.h"
#include "common/text.h"
#include "daemon/changes/view_host.h"
#include "daemon/home/note.h"
#include "daemon/home/seed.h"
#include "daemon/sandbox/areas.h"
#include "daemon/sandbox/boot_limiter.h"
#include "daemon/sandbox/drift.h"
#include "daemon/sandbox/ending.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/provision.h"
#include "daemon/sandbox/writable.h"

struct boot {
    struct sandbox *sandbox;
    struct credentials *credentials;
    struct command_env *env;

    const struct record *previous;         /* NULL for a new sandbox */
    struct sandbox_handle previous_handle; /* has no driver for a new sandbox */
    bool was_running;
    struct image_lease lease;
};

static bool store_record(struct sandbox *sandbox, bool is_starting, struct error *error)
{
    const struct plan *plan = &sandbox->plan;
    AUTO_JSON struct json *choices = settings_choices(&sandbox->settings);
    AUTO_FREE char *directories = is_starting ? drift_directories(plan) : NULL;
    AUTO_RECORD const struct record *record = record_new(&(struct record){
        .agent = plan->profile,
        .name = sandbox->label,
        .project = plan->view.project,
        .workspace = plan->workspace,
        .runtime = plan->runtime.name,
        .program = plan->runtime.program,
        .directories = directories,
        .choices = choices,
        .plan = is_starting ? plan : NULL,
    });

    return sandbox_store(sandbox, record, error);
}

/* A record that is damaged does not say which runtime has what was installed. */
static bool has_sound_record(const struct boot *boot)
{
    return boot->previous && boot->previous->health == RECORD_SOUND;
}

static bool changes_runtime(const struct boot *boot)
{
    return has_sound_record(boot) && boot->previous_handle.driver != boot->sandbox->handle.driver;
}

static bool prepare_files(const struct sandbox *sandbox, const struct plan *plan,
                          struct error *error)
{
    const struct view_request view = areas_view(sandbox, plan);
    const struct recipient recipient = areas_recipient(sandbox, &sandbox->handle);

    ending_sweep(sandbox); /* for a guest that ended without being stopped */
    return delivery_forget(&recipient, error) && file_make_dirs(plan->workspace, 0700, error) &&
           writable_record(plan, sandbox->call->locations->state_dir, error) &&
           note_write(plan, sandbox->profile->note_file, error) && view_prepare(&view, error);
}

/* `failure` is NULL when it started. Its code is kept and not its message, which may quote what
 * another program printed. */
static void report(const struct sandbox *sandbox, const struct plan *plan,
                   const struct image *image, const struct error *failure)
{
    if (!failure || failure->code != ERROR_CONFIRM) {
        struct json *details = json_new(JSON_OBJECT);

        json_set_string(details, "outcome", failure ? error_code_name(failure->code) : "started");
        if (image->reference) {
            struct json *entry = json_set(details, "image", json_new(JSON_OBJECT));

            json_set_string(entry, "reference", image->reference);
            json_set_string(entry, "digest", image->digest);
        }
        json_set(details, "plan", plan_to_json(plan));
        areas_record(sandbox, "boot", details);
    }
    areas_publish(sandbox, failure ? "failed" : "started", failure);
}

/* A new sandbox is listed while its image is being built. */
static bool enlist(struct boot *boot, struct error *error)
{
    return boot->previous || store_record(boot->sandbox, false, error);
}

static bool delist(struct boot *boot, struct error *error)
{
    return boot->previous || !boot->sandbox->record || ending_erase(boot->sandbox, error);
}

static bool lease_image(struct boot *boot, struct error *error)
{
    const struct image_request request = areas_image(boot->sandbox, &boot->sandbox->plan);

    return image_lease_take(&boot->lease, &request, error);
}

static bool back_up(struct boot *boot, struct error *error)
{
    return provision_backup(boot->sandbox, error);
}

static bool stop_previous(struct boot *boot, struct error *error)
{
    return !boot->was_running || ending_stop(boot->sandbox, "restart", error);
}

/* Version 0.1.0 recorded too little of a plan to start from. And a directory that has been replaced
 * is not the one that the sandbox was given. */
static bool can_start_again(const struct record *record)
{
    if (!record->plan || record->plan->runtime.abilities == 0)
        return false;

    AUTO_FREE char *directories = drift_directories(record->plan);
    return text_equal(directories, record->directories);
}

/* The sandbox is as it was, though what ran in it has ended. */
static bool restart_previous(struct boot *boot, struct error *error)
{
    const struct sandbox *sandbox = boot->sandbox;
    const struct sandbox_handle *handle = &boot->previous_handle;
    bool is_running = false;

    if (boot->was_running && !sandbox_is_running(sandbox, &is_running, error))
        return false;
    if (!boot->was_running || is_running)
        return true;
    if (!can_start_again(boot->previous))
        return error_set(error, ERROR_FAILED, "%s is stopped until its next command",
                         sandbox->name);

    const struct plan *plan = boot->previous->plan;
    const struct image_request request = areas_image(sandbox, plan);
    const struct view_request view = areas_view(sandbox, plan);
    struct image_lease *lease = &boot->lease;

    progress_say(sandbox->call->progress, PROGRESS_NOTE, "starting %s again as it was",
                 sandbox->name);
    if (!image_lease_revert(lease, &request, error) || !prepare_files(sandbox, plan, error) ||
        !handle->driver->start(handle, plan, &lease->image, sandbox->call->progress, error))
        return error_wrap(error, "%s is stopped, and cannot start as it was", sandbox->name);
    view_after_start(&view);
    report(sandbox, plan, &lease->image, NULL);
    return true;
}

static bool prepare(struct boot *boot, struct error *error)
{
    const struct sandbox *sandbox = boot->sandbox;

    return prepare_files(sandbox, &sandbox->plan, error) &&
           seed_workspace(sandbox->profile, sandbox->plan.workspace, error);
}

static bool pin(struct boot *boot, struct error *error)
{
    return image_pin(&boot->lease, boot->sandbox->dir, error);
}

static bool restore_pin(struct boot *boot, struct error *error)
{
    return image_restore_pin(&boot->lease, boot->sandbox->dir, error);
}

/* Before the start, so that the next daemon adopts the sandbox if this one is killed. */
static bool record_plan(struct boot *boot, struct error *error)
{
    return store_record(boot->sandbox, true, error);
}

static bool restore_record(struct boot *boot, struct error *error)
{
    return !has_sound_record(boot) || sandbox_store(boot->sandbox, boot->previous, error);
}

static bool start(struct boot *boot, struct error *error)
{
    const struct sandbox *sandbox = boot->sandbox;
    const struct view_request view = areas_view(sandbox, &sandbox->plan);

    if (!sandbox->handle.driver->start(&sandbox->handle, &sandbox->plan, &boot->lease.image,
                                       sandbox->call->progress, error))
        return false;
    view_after_start(&view);
    return true;
}

static bool stop(struct boot *boot, struct error *error)
{
    const struct sandbox_handle *handle = &boot->sandbox->handle;

    return ending_stop(boot->sandbox, "failed", error) &&
           (!changes_runtime(boot) || handle->driver->remove(handle, error));
}

static bool provision(struct boot *boot, struct error *error)
{
    return provision_command(boot->sandbox, boot->credentials, boot->env, error);
}

/* A step that fails is undone too, since it may have been half done. The image comes early, so that
 * a running sandbox is not ended for a boot that cannot happen. */
static const struct step {
    bool (*run)(struct boot *boot, struct error *error);
    bool (*undo)(struct boot *boot, struct error *error); /* may be NULL */
} steps[] = {
    {enlist, delist},
    {lease_image},
    {back_up},
    {stop_previous, restart_previous},
    {prepare},
    {pin, restore_pin},
    {record_plan, restore_record},
    {start, stop},
    {provision},
};

/* Each undoing relies on those before it: a record is not taken from a guest that is still running.
 */
static void undo(struct boot *boot, size_t failed_step)
{
    AUTO_ERROR struct error error = {0};

    for (size_t i = failed_step + 1; i-- > 0;) {
        if (steps[i].undo && !steps[i].undo(boot, &error)) {
            progress_say(boot->sandbox->call->progress, PROGRESS_WARNING, "%s", error.message);
            return;
        }
    }
}

/* This cannot be undone, so it comes after the last step that can fail. */
static void remove_previous_runtime(const struct boot *boot)
{
    const struct sandbox_handle *handle = &boot->previous_handle;
    AUTO_ERROR struct error error = {0};

    if (changes_runtime(boot) && !handle->driver->remove(handle, &error))
        progress_say(boot->sandbox->call->progress, PROGRESS_WARNING,
                     "%s still has what it held for %s: %s", handle->driver->name, handle->name,
                     error.message);
}

static void boot_clear(struct boot *boot)
{
    image_lease_clear(&boot->lease);
    record_release(boot->previous);
}

bool boot_run(struct sandbox *sandbox, bool is_running, struct credentials *credentials,
              struct command_env *env, struct error *error)
{
    struct boot_limiter *limiter = sandbox->services->boot_limiter;
    CLEANUP(boot_clear)
    struct boot boot = {sandbox, credentials, env, .previous = record_retain(sandbox->record),
                        .was_running = is_running};

    if (boot.previous && !sandbox_recorded_handle(sandbox, &boot.previous_handle, error))
        return false;
    inventory_set_activity(sandbox->turn, "starting");
    areas_publish(sandbox, "starting", NULL);

    size_t done = 0;
    uint64_t ticket = boot_limiter_enter(limiter);
    while (done < ARRAY_COUNT(steps) && steps[done].run(&boot, error))
        done++;
    boot_limiter_leave(limiter, ticket);

    bool started = done == ARRAY_COUNT(steps);
    report(sandbox, &sandbox->plan, &boot.lease.image, started ? NULL : error);
    if (started)
        remove_previous_runtime(&boot);
    else
        undo(&boot, done);
    inventory_set_activity(sandbox->turn, NULL);
    return started;
}
