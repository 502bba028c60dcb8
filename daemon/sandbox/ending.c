#include "daemon/sandbox/ending.h"

#include "daemon/changes/review_boot.h"
#include "daemon/changes/view_host.h"
#include "daemon/sandbox/areas.h"
#include "daemon/sandbox/inventory.h"

void ending_sweep(const struct sandbox *sandbox)
{
    const struct sandbox_place place = areas_place(sandbox);
    AUTO_STRLIST struct strlist appeared = {0};

    view_after_stop(&place, sandbox->record->project, sandbox->call->progress, &appeared);
    if (appeared.count == 0)
        return;

    struct json *details = json_new(JSON_OBJECT);
    json_set(details, "files", json_new_strings(&appeared));
    areas_record(sandbox, "planted", details);
}

bool ending_stop(struct sandbox *sandbox, const char *reason, struct error *error)
{
    struct sandbox_handle handle;
    bool was_running;

    if (!sandbox_recorded_handle(sandbox, &handle, error) ||
        !sandbox_is_running(sandbox, &was_running, error) ||
        !handle.driver->stop(&handle, sandbox->call->progress, error))
        return false;
    secret_cache_forget(sandbox->services->secrets, sandbox->name);
    ending_sweep(sandbox);

    if (was_running) {
        struct json *details = json_new(JSON_OBJECT);

        json_set_string(details, "reason", reason);
        areas_record(sandbox, "stop", details);
        areas_publish(sandbox, "stopped", NULL);
    }
    return true;
}

bool ending_erase(struct sandbox *sandbox, struct error *error)
{
    struct sandbox_handle handle;

    if (!sandbox_recorded_handle(sandbox, &handle, error) ||
        !handle.driver->remove(&handle, error) || !inventory_erase(sandbox->turn, error))
        return false;
    image_unpin(sandbox->services->images, sandbox->dir);
    return true;
}

bool ending_remove(struct sandbox *sandbox, bool force, struct error *error)
{
    const struct sandbox_place place = areas_place(sandbox);

    /* Checked first so that a refusal ends nothing, and again once the guest can write no more. */
    if (!force && !review_check_removable(&place, error))
        return false;

    inventory_set_activity(sandbox->turn, "removing");
    if (!ending_stop(sandbox, "removed", error) ||
        (!force && !review_check_removable(&place, error)) || !ending_erase(sandbox, error))
        return false;

    areas_record(sandbox, "remove", NULL);
    areas_publish(sandbox, "removed", NULL);
    return true;
}
