#include "daemon/sandbox/selection.h"

#include "common/text.h"
#include "daemon/config/catalog.h"
#include "daemon/sandbox/address.h"
#include "daemon/sandbox/inventory.h"

struct identity selection_identity(const struct sandbox *sandbox)
{
    return (struct identity){sandbox->agent, sandbox->project ? sandbox->project->suffix : NULL,
                             sandbox->label};
}

struct sources selection_sources(const struct sandbox *sandbox)
{
    return (struct sources){sandbox->call, sandbox->services->settings_files, sandbox->profile_dir,
                            sandbox->profile, sandbox->agent};
}

/* Without a profile, `agent` is the word as it was typed. */
static bool find_profile(struct sandbox *sandbox, const char *word, struct error *error)
{
    sandbox->profile = catalog_find(sandbox->services->catalog, sandbox->profile_dir, word, error);
    memory_release(&sandbox->agent);
    sandbox->agent = text_copy(sandbox->profile ? sandbox->profile->name : word);
    if (sandbox->profile)
        sources_warn_unread(sandbox->call, sandbox->profile);
    return sandbox->profile != NULL;
}

static bool gather(struct sandbox *sandbox, struct error *error)
{
    const struct sources sources = selection_sources(sandbox);

    return sources_gather(&sources, &sandbox->settings, error);
}

static bool add_project(struct sandbox *sandbox, const char *root, struct error *error)
{
    const struct call *call = sandbox->call;

    if (!project_check_root(call, root, error))
        return false;
    sandbox->project =
        project_open(sandbox->services->projects, call->locations->state_dir, root, error);
    return sandbox->project &&
           sources_add_project(call, sandbox->project, &sandbox->settings, error);
}

static bool make_name(struct sandbox *sandbox, struct error *error)
{
    const struct identity identity = selection_identity(sandbox);

    memory_release(&sandbox->name);
    sandbox->name = naming_sandbox(&identity, &sandbox->settings, error);
    return sandbox->name != NULL;
}

static bool name_by_parts(struct sandbox *sandbox, struct error *error)
{
    const struct call *call = sandbox->call;

    sandbox->label = text_copy(call->request->name);
    return gather(sandbox, error) &&
           project_find(sandbox->services->projects, call, &sandbox->settings, &sandbox->project,
                        error) &&
           sources_add_project(call, sandbox->project, &sandbox->settings, error) &&
           make_name(sandbox, error);
}

/* The name that `ls` shows stands for the profile, the --name and the project in its record. */
static bool name_by_record(struct sandbox *sandbox, const struct record *record, enum need need,
                           struct error *error)
{
    const struct request *request = sandbox->call->request;

    sandbox->name = text_copy(request->agent);
    if (request->name || json_get(request->options, setting_table[SETTING_PROJECT].key) ||
        json_get(request->options, setting_table[SETTING_HERE].key))
        return error_set(error, ERROR_USAGE,
                         "%s is a sandbox's whole name, so leave out --name, --here and --project",
                         sandbox->name);
    if (need == NEEDS_RECORD)
        return true;
    if (record->health != RECORD_SOUND)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the record of %s cannot be read; address it by its profile",
                         sandbox->name);

    sandbox->label = text_copy(record->name);
    return find_profile(sandbox, record->agent, error) && gather(sandbox, error) &&
           (!record->project || add_project(sandbox, record->project, error));
}

/* A sandbox outlives its profile's file, and that profile's name still finds it. Any other word is
 * a mistake, even one that happens to spell the sandbox's name. */
static bool name_by_former_profile(struct sandbox *sandbox)
{
    AUTO_ERROR struct error ignored = {0};
    if (!name_by_parts(sandbox, &ignored))
        return false;

    AUTO_RECORD const struct record *record =
        inventory_find(sandbox->services->inventory, sandbox->name);
    return record && text_equal(record->agent, sandbox->agent);
}

static bool can_serve(const struct sandbox *sandbox, enum need need)
{
    if (need == NEEDS_ANY)
        return true;

    AUTO_RECORD const struct record *record =
        inventory_find(sandbox->services->inventory, sandbox->name);
    return record && (need != NEEDS_PROJECT || sandbox->project);
}

bool selection_make(struct sandbox *sandbox, struct call *call, enum need need, struct error *error)
{
    const struct request *request = call->request;

    *sandbox = (struct sandbox){call, call->services};
    if (!(sandbox->profile_dir = call_profile_dir(call, error)))
        return false;

    if (!find_profile(sandbox, request->agent, error)) {
        AUTO_RECORD const struct record *record =
            inventory_find(sandbox->services->inventory, request->agent);

        if (!record && !(need == NEEDS_RECORD && name_by_former_profile(sandbox)))
            return false;
        error_clear(error);
        return !record || name_by_record(sandbox, record, need, error);
    }

    if (!name_by_parts(sandbox, error))
        return false;

    AUTO_FREE char *root = can_serve(sandbox, need) ? NULL : address_project_here(sandbox);
    sandbox->is_implied = root != NULL;
    return !root || (add_project(sandbox, root, error) && make_name(sandbox, error));
}
