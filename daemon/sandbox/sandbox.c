#include "daemon/sandbox/sandbox.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/config/boundary.h"
#include "daemon/config/catalog.h"
#include "daemon/config/project.h"
#include "daemon/config/sources.h"
#include "daemon/lib/journal.h"
#include "daemon/sandbox/address.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/naming.h"
#include "daemon/server/connection.h"
#include "daemon/server/job.h"

#include <stdlib.h>
#include <uv.h>

static bool begin(struct target *target, struct call *call, struct error *error)
{
    *target = (struct target){.call = call};
    target->profile_dir = locations_profile_dir(&call->request->env, call->request->cwd, error);
    return target->profile_dir != NULL;
}

/* `ls` shows sandbox names, so people try them where a profile belongs. */
static bool find_profile(struct target *target, struct error *error)
{
    const struct services *services = target->call->services;
    const char *agent = target->call->request->agent;
    target->profile = catalog_find(services->catalog, target->profile_dir, agent, error);
    const struct record *record =
        target->profile ? NULL : inventory_find(services->inventory, agent);
    AUTO_FREE char *address = record ? address_of(agent, record) : NULL;
    record_release(record);
    if (target->profile)
        sources_warn_unread(target->call, target->profile);
    if (address)
        error_set(error, ERROR_NOT_FOUND, "%s is a sandbox, not a profile; address it as `%s`",
                  agent, address);
    return target->profile != NULL;
}

static struct identity identity_of(const struct target *target)
{
    return (struct identity){
        .profile = target->profile ? target->profile->name : target->call->request->agent,
        .project_suffix = target->project ? target->project->suffix : NULL,
        .name = target->call->request->name,
    };
}

static bool find_name(struct target *target, struct error *error)
{
    if (!sources_gather(target->call, target->profile, identity_of(target).profile,
                        target->profile_dir, SOURCES_ALL, &target->settings, &target->project,
                        error))
        return false;

    struct identity identity = identity_of(target);
    target->name = naming_sandbox(&identity, &target->settings, error);
    return target->name != NULL;
}

/* In a project, one who asks about a sandbox that does not exist means the project's. */
static bool prefer_existing(struct target *target, struct error *error)
{
    AUTO_RECORD const struct record *record =
        inventory_find(target->call->services->inventory, target->name);
    AUTO_FREE char *root = record ? NULL : address_project_here(target);
    if (!root)
        return true;
    settings_clear(&target->settings);
    memory_release(&target->name);
    target->project = project_open(target->call, root, error);
    return target->project && find_name(target, error);
}

static bool take_turn(struct target *target, struct error *error)
{
    const struct call *call = target->call;
    const struct services *services = call->services;
    target->sandbox = inventory_enter(services->inventory, target->name, call->progress);
    target->record = inventory_find(services->inventory, target->name);
    target->dir = inventory_dir(services->inventory, target->name);
    target->journal = journal_path(services->locations.state_dir, target->name);
    target->instance = (struct instance){
        .name = target->name,
        .dir = target->dir,
        .state_dir = services->locations.state_dir,
        .journal = target->journal,
        .env = &call->request->env,
        .cache = services->driver_cache,
    };
    /* Whoever watched the wait and pressed Ctrl-C expects that nothing will happen. */
    if (call->request->wants_progress && connection_is_hung_up(job_connection(call)))
        return error_set(error, ERROR_FAILED, "the client left before its turn came");
    if (target->record && target->record->health == RECORD_TOO_NEW)
        return error_set(error, ERROR_UNSUPPORTED, "a later brig made %s; upgrade brig to use it",
                         target->name);
    return true;
}

static char *find_attach_dir(const struct target *target)
{
    const struct plan *plan = &target->plan;
    const char *cwd = target->call->request->cwd;
    AUTO_FREE char *real = cwd ? realpath(cwd, NULL) : NULL;
    if (real && view_plan_shows(&plan->view, real))
        return STEAL(real);
    const char *inside = real ? path_within(real, plan->workspace) : NULL;
    if (inside)
        return path_join(plan->guest_home, inside);
    return text_copy(plan->view.project ? plan->view.project : plan->guest_home);
}

static bool make_plan(struct target *target, struct error *error)
{
    const struct locations *locations = &target->call->services->locations;
    struct identity identity = identity_of(target);
    if (project_shares_home(&target->settings))
        identity.project_suffix = NULL;
    target->workspace = naming_workspace(&identity, &target->settings, locations->home, error);
    if (!target->workspace ||
        !boundary_check(target->workspace, "workspace", locations, target->profile_dir, error))
        return false;

    const struct plan_sources sources = {
        .profile = target->profile,
        .settings = &target->settings,
        .project = target->project,
        .cwd = target->call->request->cwd,
        .sandbox = target->name,
        .workspace = target->workspace,
        .home = locations->home,
        .host_cpus = uv_available_parallelism(),
    };
    if (!plan_make(&target->plan, &sources, error) ||
        !(target->driver = driver_find(target->plan.runtime.name, error)))
        return false;
    target->instance.runtime = target->driver->name;
    target->instance.program = NULL;
    if (!target->driver->fit(&target->instance, &target->settings, &target->plan, error))
        return false;
    target->instance.program = target->plan.runtime.program;
    target->attach_dir = find_attach_dir(target);
    return true;
}

static void forget_plan(struct target *target)
{
    plan_clear(&target->plan);
    free(STEAL(target->workspace));
    free(STEAL(target->attach_dir));
}

/* Plans with these choices, and none from the request. */
static bool replan(struct target *target, const struct json *choices, struct error *error)
{
    forget_plan(target);
    settings_clear(&target->settings);
    return sources_gather(target->call, target->profile, target->profile->name, target->profile_dir,
                          SOURCES_BUT_CHOICES, &target->settings, &target->project, error) &&
           sources_complete(target->call, choices, &target->settings, error) &&
           make_plan(target, error);
}

static bool identify(struct target *target, struct call *call, struct error *error)
{
    return begin(target, call, error) && find_profile(target, error) && find_name(target, error);
}

bool target_name_existing(struct target *target, struct call *call, struct error *error)
{
    return identify(target, call, error) && prefer_existing(target, error);
}

bool target_open(struct target *target, struct call *call, struct error *error)
{
    if (!identify(target, call, error) || !take_turn(target, error) ||
        !address_check_free(target, error))
        return false;
    const struct json *remembered = target->record ? target->record->choices : NULL;
    return sources_complete(call, remembered, &target->settings, error) && make_plan(target, error);
}

bool target_open_existing(struct target *target, struct call *call, struct error *error)
{
    if (!target_name_existing(target, call, error) || !take_turn(target, error) ||
        !address_check_free(target, error))
        return false;
    if (!target->record) {
        address_explain_missing(target, error);
        return false;
    }
    if (target->record->health != RECORD_SOUND)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the record of %s is damaged; `brig create` with its options mends it",
                         target->name);
    return replan(target, target->record->choices, error);
}

/* The name that `ls` shows. */
static bool find_by_own_name(struct target *target)
{
    const struct request *request = target->call->request;
    AUTO_RECORD const struct record *record =
        inventory_find(target->call->services->inventory, request->agent);
    if (record && !request->name)
        target->name = text_copy(request->agent);
    return target->name != NULL;
}

/* A sandbox outlives its profile's file, and that profile's name still finds it. Any other word
 * is a mistake, even one that happens to spell the sandbox's name. */
static bool find_by_former_profile(struct target *target)
{
    AUTO_ERROR struct error ignored = {0};
    if (!find_name(target, &ignored))
        return false;

    AUTO_RECORD const struct record *record =
        inventory_find(target->call->services->inventory, target->name);
    return record && text_equal(record->agent, target->call->request->agent);
}

static bool find_name_to_end(struct target *target, enum target_ending ending, struct error *error)
{
    /* What cannot be undone is done only to the very sandbox that was named. */
    if (find_profile(target, error))
        return find_name(target, error) &&
               (ending == TARGET_TO_REMOVE || prefer_existing(target, error));

    bool is_found = find_by_own_name(target) || find_by_former_profile(target);
    if (is_found)
        error_clear(error);
    return is_found;
}

static void describe_recorded(struct target *target)
{
    const struct record *record = target->record;
    const struct json *view = json_get(record->plan, "view");
    target->workspace = text_copy(record->workspace);
    target->plan = (struct plan){
        .sandbox = target->name,
        .profile = record->agent,
        .workspace = target->workspace,
        .view = {.project = text_copy(record->project), .review = json_get_bool(view, "review")},
    };
}

bool target_open_to_end(struct target *target, struct call *call, const char *name,
                        enum target_ending ending, struct error *error)
{
    if (!begin(target, call, error))
        return false;
    target->name = text_copy(name);
    if ((!name && !find_name_to_end(target, ending, error)) || !take_turn(target, error))
        return false;
    if (!target->record)
        return true;
    describe_recorded(target);
    return !target->profile || address_check_free(target, error);
}

void target_yield(struct target *target)
{
    inventory_leave(STEAL(target->sandbox));
}

void target_close(struct target *target)
{
    target_yield(target);
    forget_plan(target);
    settings_clear(&target->settings);
    record_release(target->record);
    project_free(target->project);
    profile_release(target->profile);
    free(target->profile_dir);
    free(target->name);
    free(target->dir);
    free(target->journal);
    *target = (struct target){0};
}

const struct driver *target_last_driver(const struct target *target, struct instance *instance,
                                        struct error *error)
{
    const struct driver *driver = driver_find(target->record->runtime, error);
    *instance = target->instance;
    instance->runtime = driver ? driver->name : NULL;
    instance->program = target->record->program;
    return driver;
}

bool target_status(const struct target *target, struct instance_status *status, struct error *error)
{
    *status = (struct instance_status){0};
    if (!target->record)
        return true;
    struct instance instance;
    const struct driver *driver = target_last_driver(target, &instance, error);
    return driver && driver->status(&instance, status, error);
}

bool target_is_running(const struct target *target, bool *running, struct error *error)
{
    struct instance_status status;
    bool known = target_status(target, &status, error);
    *running = status.running;
    return known;
}

bool target_store(struct target *target, const struct record *record, struct error *error)
{
    if (!inventory_store(target->sandbox, record, error))
        return false;
    const struct record *old = target->record;
    target->record = record_retain(record);
    record_release(old);
    return true;
}

bool target_amend(struct target *target, enum setting_id id, const struct json *value,
                  struct error *error)
{
    AUTO_JSON struct json *before = plan_to_json(&target->plan);
    AUTO_JSON struct json *choices = json_copy(target->record->choices);
    json_set(choices, setting_table[id].key, json_copy(value));
    if (!replan(target, choices, error))
        return false;

    /* Only what this changed counts as applied: any other difference still needs its restart. */
    AUTO_JSON struct json *after = plan_to_json(&target->plan);
    AUTO_JSON struct json *applied = json_copy(target->record->plan);
    for (size_t i = 0; applied && i < after->count; i++) {
        const struct json *part = after->items[i];
        if (!json_equal(part, json_get(before, part->key)))
            json_set(applied, part->key, json_copy(part));
    }
    struct record fields = *target->record;
    fields.choices = choices;
    fields.plan = applied;
    AUTO_RECORD const struct record *record = record_new(&fields);
    return target_store(target, record, error);
}

bool target_settings(const struct call *call, const struct profile *profile,
                     struct settings *settings, struct error *error)
{
    AUTO_FREE char *dir = locations_profile_dir(&call->request->env, call->request->cwd, error);
    *settings = (struct settings){0};
    return dir &&
           sources_gather(call, profile, profile ? profile->name : NULL, dir, SOURCES_ALL, settings,
                          NULL, error) &&
           sources_complete(call, NULL, settings, error);
}
