#include "daemon/sandbox/sessions.h"

#include "daemon/plan/fields.h"
#include "daemon/sandbox/services.h"

struct sandbox_handle sessions_handle(const struct call *call, const struct inventory_entry *entry,
                                      const char *dir, struct error *error)
{
    const struct services *services = call->services;

    return (struct sandbox_handle){
        .name = entry->name,
        .dir = dir,
        .state_dir = services->locations.state_dir,
        .driver = driver_find(services->drivers, entry->record->runtime, error),
        .program = entry->record->program,
        .env = &call->request->env,
        .cache = services->driver_cache,
    };
}

static void add_state(const struct call *call, const struct inventory_entry *entry,
                      struct json *session)
{
    AUTO_FREE char *dir = inventory_dir(call->services->inventory, entry->name);
    AUTO_ERROR struct error error = {0};
    const struct sandbox_handle handle = sessions_handle(call, entry, dir, &error);
    struct sandbox_status status = {0};

    bool is_known = handle.driver && handle.driver->status(&handle, &status, &error);

    const char *state = status.running ? "running" : "stopped";
    json_set_bool(session, "running", status.running);
    json_set_string(session, "state",
                    entry->activity ? entry->activity
                    : is_known      ? state
                                    : "unknown");
    json_set_string(session, "problem", error.message);
    if (is_known && status.attached >= 0)
        json_set_int(session, "attached", status.running ? status.attached : 0);
    if (is_known && status.disk_bytes >= 0)
        json_set_int(session, "diskBytes", status.disk_bytes);
}

static struct json *session_to_json(const struct call *call, const struct inventory_entry *entry)
{
    const struct record *record = entry->record;
    struct json *session = json_new(JSON_OBJECT);
    json_set_string(session, "agent", record->agent);
    json_set_string(session, "name", record->name);
    json_set_string(session, "vm", entry->name);
    json_set_string(session, "workspace", record->workspace);
    json_set_string(session, "project", record->project);
    json_set_string(session, "runtime", record->runtime);
    if (record->plan)
        json_set_string(session, "isolation", isolation_names[record->plan->isolation]);
    add_state(call, entry, session);
    if (record->health != RECORD_SOUND)
        json_set_string(session, "problem",
                        record->health == RECORD_DAMAGED ? "its record is damaged"
                                                         : "a later brig made it");
    return session;
}

struct json *sessions_to_json(const struct call *call, const char *name)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory_list(call->services->inventory, name, &listing);
    struct json *sessions = json_new(JSON_ARRAY);
    for (size_t i = 0; i < listing.count; i++)
        json_push(sessions, session_to_json(call, &listing.entries[i]));
    return sessions;
}
