#include "daemon/sandbox/live.h"

#include "daemon/sandbox/areas.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/sessions.h"

static bool tell_network(const struct sandbox *sandbox, struct error *error)
{
    struct sandbox_handle handle;
    if (!sandbox_recorded_handle(sandbox, &handle, error))
        return false;

    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", CONTROL_NET_UPDATE);
    json_add(request, "plan", plan_network_to_json(sandbox->record->plan));

    AUTO_JSON struct json *reply = handle.driver->control(&handle, request, error);
    return reply != NULL;
}

static bool store(struct sandbox *sandbox, struct record fields, bool is_unsettled,
                  struct error *error)
{
    fields.is_unsettled = is_unsettled;

    AUTO_RECORD const struct record *record = record_new(&fields);
    return sandbox_store(sandbox, record, error);
}

/* Makes what is in force what an unsettled record says. */
static bool settle(struct sandbox *sandbox, struct error *error)
{
    bool running;

    return sandbox_is_running(sandbox, &running, error) &&
           (!running || tell_network(sandbox, error)) &&
           store(sandbox, *sandbox->record, false, error);
}

bool live_amend(struct sandbox *sandbox, const struct json *choices, bool *running,
                struct error *error)
{
    AUTO_RECORD const struct record *before = record_retain(sandbox->record);
    AUTO_PLAN struct plan in_force = {0};
    struct record after = *before;

    if (!sandbox_is_running(sandbox, running, error))
        return false;
    after.choices = choices;
    if (!*running || !before->plan)
        return store(sandbox, after, false, error);

    /* Any other difference still needs its restart. */
    plan_merge_live(&in_force, before->plan, &sandbox->plan);
    after.plan = &in_force;
    if (!store(sandbox, after, true, error))
        return false;
    if (settle(sandbox, error))
        return true;

    /* It may have taken the change and failed to say so, unless it can take none. */
    AUTO_ERROR struct error undoing = {0};
    bool may_have_changed = error->code != ERROR_UNSUPPORTED;
    if (!store(sandbox, *before, may_have_changed || before->is_unsettled, &undoing) ||
        (may_have_changed && !settle(sandbox, &undoing)))
        error_set(error, error->code, "%s; so %s restarts at its next command", error->message,
                  sandbox->name);
    return false;
}

void live_settle_all(struct call *call)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};

    inventory_list(call->services->inventory, NULL, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        const struct inventory_entry *entry = &listing.entries[i];
        AUTO_ERROR struct error left_to_a_restart = {0};
        AUTO_SANDBOX struct sandbox sandbox = {0};

        if (entry->record->is_unsettled && entry->record->plan &&
            sandbox_open_recorded(&sandbox, call, entry->name, &left_to_a_restart))
            settle(&sandbox, &left_to_a_restart);
    }
}

void live_tell_busy_brokers(const void *context, const struct store *store, const char *name,
                            const struct secret *unless_deleted)
{
    const struct call *call = context;
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};

    inventory_list(call->services->inventory, NULL, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        const struct inventory_entry *entry = &listing.entries[i];
        if (!entry->activity)
            continue;

        AUTO_ERROR struct error told_in_turn = {0};
        AUTO_FREE char *dir = inventory_dir(call->services->inventory, entry->name);
        const struct sandbox_handle handle = sessions_handle(call, entry, dir, &told_in_turn);
        const struct recipient recipient = {entry->name, dir, driver_control(&handle)};

        if (handle.driver)
            delivery_tell_broker(&recipient, store, name, unless_deleted);
    }
}

/* Another change may have followed this one, so it is the store that says what the value is. */
static bool renew_in_turn(const struct sandbox *sandbox, const struct store *store,
                          const char *name, struct error *error)
{
    struct sandbox_handle handle;
    CLEANUP(secret_clear) struct secret secret = {0};
    bool running;

    if (!sandbox_is_running(sandbox, &running, error) || !running)
        return error->code == ERROR_NONE;
    if (!sandbox_recorded_handle(sandbox, &handle, error))
        return false;

    bool exists = store_get(store, name, &secret, error);
    if (!exists && !error_forgive(error, ERROR_NOT_FOUND))
        return false;

    const struct recipient recipient = areas_recipient(sandbox, &handle);
    delivery_renew(&recipient, store, name, exists ? &secret : NULL);
    return true;
}

static void renew(const struct call *call, const char *sandbox_name, const struct store *store,
                  const struct strlist *names, bool are_deleted)
{
    AUTO_FREE char *dir = inventory_dir(call->services->inventory, sandbox_name);

    /* The store has changed, so this goes on even if the client has left. */
    struct call own = *call;
    own.client = NULL;

    for (size_t i = 0; i < names->count; i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_SANDBOX struct sandbox sandbox = {0};

        if (delivery_is_affected(dir, store, names->items[i], are_deleted) &&
            !(sandbox_open_recorded(&sandbox, &own, sandbox_name, &error) &&
              renew_in_turn(&sandbox, store, names->items[i], &error)))
            progress_say(call->progress, PROGRESS_WARNING,
                         "%s may use the old value of %s until it is stopped: %s", sandbox_name,
                         names->items[i], error.message);
    }
}

void live_renew_secrets(const struct call *call, const struct change_set *changes)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};

    inventory_list(call->services->inventory, NULL, &listing);

    /* Those that are busy come last, so that a slow boot leaves no other with the old value. */
    for (int busy = 0; busy < 2; busy++) {
        for (size_t i = 0; i < listing.count; i++) {
            if ((listing.entries[i].activity != NULL) != busy)
                continue;
            renew(call, listing.entries[i].name, &changes->store, &changes->deleted, true);
            renew(call, listing.entries[i].name, &changes->store, &changes->written, false);
        }
    }
}

bool live_freeze(struct frozen_guest *guest, const struct sandbox *sandbox, struct error *error)
{
    struct sandbox_handle handle;
    bool running;

    if (!sandbox_is_running(sandbox, &running, error) ||
        !sandbox_recorded_handle(sandbox, &handle, error))
        return false;
    if (!running)
        return true;
    if (!handle.driver->freeze)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s cannot freeze a guest; run `brig stop` first", handle.driver->name);
    if (!handle.driver->freeze(&handle, &guest->freeze, error))
        return error_wrap(error, "cannot freeze the guest");
    guest->sandbox = sandbox;
    return true;
}

void live_thaw(struct frozen_guest *guest)
{
    const struct sandbox *sandbox = STEAL(guest->sandbox);
    struct sandbox_handle handle;
    AUTO_ERROR struct error error = {0};

    if (sandbox && !(sandbox_recorded_handle(sandbox, &handle, &error) &&
                     handle.driver->thaw(&handle, &guest->freeze, &error)))
        progress_say(sandbox->call->progress, PROGRESS_WARNING,
                     "the guest is still frozen: %s; `brig stop` ends it", error.message);
}
