#include "daemon/sandbox/sandbox.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/config/boundary.h"
#include "daemon/config/sources.h"
#include "daemon/lib/journal.h"
#include "daemon/plan/make.h"
#include "daemon/plan/mounts.h"
#include "daemon/sandbox/address.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/naming.h"
#include "daemon/sandbox/selection.h"

#include <stdlib.h>
#include <uv.h>

/* Beside the default workspaces. */
#define SHARED_CACHES_DIR "~/brig/.caches"

static bool take_turn(struct sandbox *sandbox, struct error *error)
{
    const struct call *call = sandbox->call;
    struct inventory *inventory = sandbox->services->inventory;

    sandbox->turn = inventory_enter(inventory, sandbox->name, call->progress);
    sandbox->record = inventory_find(inventory, sandbox->name);
    sandbox->dir = inventory_dir(inventory, sandbox->name);
    sandbox->journal = journal_path(call->locations->state_dir, sandbox->name);
    sandbox->handle = (struct sandbox_handle){
        .name = sandbox->name,
        .dir = sandbox->dir,
        .state_dir = call->locations->state_dir,
        .journal = sandbox->journal,
        .env = &call->request->env,
        .cache = sandbox->services->driver_cache,
    };

    /* Whoever watched the wait and pressed Ctrl-C expects that nothing will happen. */
    if (call->request->wants_progress && call_is_hung_up(call))
        return error_set(error, ERROR_FAILED, "the client left before its turn came");
    if (sandbox->record && sandbox->record->health == RECORD_TOO_NEW)
        return error_set(error, ERROR_UNSUPPORTED, "a later brig made %s; upgrade brig to use it",
                         sandbox->name);
    return !sandbox->profile || address_check_free(sandbox, error);
}

/* Chooses the driver, and leaves its name in the settings. */
static const struct driver *settle_runtime(const struct services *services,
                                           struct settings *settings, struct error *error)
{
    const struct driver *driver = driver_choose(services->drivers, settings, error);
    struct setting_value *runtime = &settings->values[SETTING_RUNTIME];

    if (driver && !runtime->text)
        runtime->text = text_copy(driver->name);
    return driver;
}

static char *find_workspace(const struct sandbox *sandbox, struct error *error)
{
    const struct locations *locations = sandbox->call->locations;
    struct identity identity = selection_identity(sandbox);

    if (project_shares_home(&sandbox->settings))
        identity.project_suffix = NULL;

    AUTO_FREE char *workspace =
        naming_workspace(&identity, &sandbox->settings, locations->home, error);
    if (!workspace ||
        !boundary_check(workspace, "workspace", locations, sandbox->profile_dir, error))
        return NULL;
    return STEAL(workspace);
}

static char *find_start_dir(const struct plan *plan, const char *cwd)
{
    AUTO_FREE char *real = cwd ? realpath(cwd, NULL) : NULL;
    char *inside = real ? plan_guest_path(plan, real) : NULL;

    return inside ? inside : text_copy(plan->view.project ? plan->view.project : plan->guest_home);
}

/* All that the plan needs to know of the host is found out here. */
static bool make_plan(struct sandbox *sandbox, const struct json *choices, struct error *error)
{
    const struct call *call = sandbox->call;
    struct settings *settings = &sandbox->settings;
    struct sandbox_handle *handle = &sandbox->handle;
    struct runtime_offer offer;

    if (!sources_add_remembered(call, choices, settings, error) ||
        !(handle->driver = settle_runtime(sandbox->services, settings, error)))
        return false;

    AUTO_FREE char *workspace = find_workspace(sandbox, error);
    bool shares_caches = project_shares_caches(settings);
    AUTO_FREE char *cache_dir =
        workspace && shares_caches
            ? path_resolve(SHARED_CACHES_DIR, NULL, call->locations->home, error)
            : NULL;
    if (!workspace || (shares_caches && !cache_dir) ||
        !driver_probe(handle, settings, sandbox->profile->run_as_root, &offer, error))
        return false;

    const struct plan_sources sources = {
        .sandbox = sandbox->name,
        .profile = sandbox->profile,
        .settings = settings,
        .offer = &offer,
        .workspace = workspace,
        .project = sandbox->project ? sandbox->project->root : NULL,
        .home = call->locations->home,
        .cache_dir = cache_dir,
        .host_cpus = uv_available_parallelism(),
    };
    if (!plan_make(&sandbox->plan, &sources, error))
        return false;
    handle->program = sandbox->plan.runtime.program;
    sandbox->start_dir = find_start_dir(&sandbox->plan, call->request->cwd);
    return true;
}

static void forget_plan(struct sandbox *sandbox)
{
    sandbox->handle.program = NULL;
    plan_clear(&sandbox->plan);
    memory_release(&sandbox->start_dir);
    settings_clear(&sandbox->settings);
}

bool sandbox_replan(struct sandbox *sandbox, const struct json *choices, struct error *error)
{
    struct sources sources = selection_sources(sandbox);

    sources.ignores_choices = true;
    forget_plan(sandbox);
    return sources_gather(&sources, &sandbox->settings, error) &&
           sources_add_project(sandbox->call, sandbox->project, &sandbox->settings, error) &&
           make_plan(sandbox, choices, error);
}

bool sandbox_open(struct sandbox *sandbox, struct call *call, struct error *error)
{
    return selection_make(sandbox, call, NEEDS_ANY, error) && take_turn(sandbox, error) &&
           make_plan(sandbox, sandbox->record ? sandbox->record->choices : NULL, error);
}

static bool open_existing(struct sandbox *sandbox, struct call *call, enum need need,
                          struct error *error)
{
    if (!selection_make(sandbox, call, need, error) || !take_turn(sandbox, error))
        return false;
    if (!sandbox->record) {
        address_explain_missing(sandbox, error);
        return false;
    }
    if (sandbox->record->health != RECORD_SOUND)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the record of %s is damaged; `brig create` with its options mends it",
                         sandbox->name);
    return sandbox_replan(sandbox, sandbox->record->choices, error);
}

bool sandbox_open_existing(struct sandbox *sandbox, struct call *call, struct error *error)
{
    return open_existing(sandbox, call, NEEDS_EXISTING, error);
}

bool sandbox_open_project(struct sandbox *sandbox, struct call *call, struct error *error)
{
    return open_existing(sandbox, call, NEEDS_PROJECT, error);
}

bool sandbox_open_recorded(struct sandbox *sandbox, struct call *call, const char *name,
                           struct error *error)
{
    *sandbox = (struct sandbox){call, call->services, text_copy(name)};
    return (name || selection_make(sandbox, call, NEEDS_RECORD, error)) &&
           take_turn(sandbox, error);
}

void sandbox_yield(struct sandbox *sandbox)
{
    inventory_leave(STEAL(sandbox->turn));
}

void sandbox_close(struct sandbox *sandbox)
{
    sandbox_yield(sandbox);
    forget_plan(sandbox);
    record_release(sandbox->record);
    project_free(sandbox->project);
    profile_release(sandbox->profile);
    free(sandbox->profile_dir);
    free(sandbox->name);
    free(sandbox->agent);
    free(sandbox->label);
    free(sandbox->dir);
    free(sandbox->journal);
    *sandbox = (struct sandbox){0};
}

bool sandbox_store(struct sandbox *sandbox, const struct record *record, struct error *error)
{
    if (!inventory_store(sandbox->turn, record, error))
        return false;

    const struct record *old = sandbox->record;
    sandbox->record = record_retain(record);
    record_release(old);
    return true;
}

bool sandbox_recorded_handle(const struct sandbox *sandbox, struct sandbox_handle *handle,
                             struct error *error)
{
    *handle = sandbox->handle;
    handle->driver = driver_find(sandbox->services->drivers, sandbox->record->runtime, error);
    handle->program = sandbox->record->program;
    return handle->driver != NULL;
}

bool sandbox_status(const struct sandbox *sandbox, struct sandbox_status *status,
                    struct error *error)
{
    struct sandbox_handle handle;

    *status = (struct sandbox_status){0};
    return !sandbox->record || (sandbox_recorded_handle(sandbox, &handle, error) &&
                                handle.driver->status(&handle, status, error));
}

bool sandbox_is_running(const struct sandbox *sandbox, bool *running, struct error *error)
{
    struct sandbox_status status;
    bool known = sandbox_status(sandbox, &status, error);

    *running = status.running;
    return known;
}

bool sandbox_settings(const struct call *call, const struct profile *profile,
                      struct settings *settings, struct error *error)
{
    AUTO_FREE char *dir = call_profile_dir(call, error);
    const struct sources sources = {call, call->services->settings_files, dir, profile,
                                    profile ? profile->name : NULL};

    *settings = (struct settings){0};
    return dir && sources_gather(&sources, settings, error) &&
           settle_runtime(call->services, settings, error);
}
