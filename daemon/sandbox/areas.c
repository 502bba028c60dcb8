#include "daemon/sandbox/areas.h"

#include "common/clock.h"
#include "daemon/receipts/receipts.h"

struct sandbox_place areas_place(const struct sandbox *sandbox)
{
    return (struct sandbox_place){sandbox->name, sandbox->dir, sandbox->call->locations->state_dir};
}

struct view_request areas_view(const struct sandbox *sandbox, const struct plan *plan)
{
    return (struct view_request){sandbox->call, plan, areas_place(sandbox),
                                 &sandbox->profile->state_paths};
}

struct image_request areas_image(const struct sandbox *sandbox, const struct plan *plan)
{
    return (struct image_request){
        .call = sandbox->call,
        .store = sandbox->services->images,
        .plan = plan,
        .recipe = sandbox->profile->build,
        .settings = &sandbox->settings,
        .dir = sandbox->dir,
    };
}

struct home areas_home(const struct sandbox *sandbox)
{
    return (struct home){sandbox->call, sandbox->profile, &sandbox->plan};
}

struct recipient areas_recipient(const struct sandbox *sandbox, const struct sandbox_handle *handle)
{
    return (struct recipient){
        .name = sandbox->name,
        .dir = sandbox->dir,
        .control = driver_control(handle),
        .cache = sandbox->services->secrets,
        .progress = sandbox->call->progress,
    };
}

struct credential_request areas_credentials(const struct sandbox *sandbox)
{
    return (struct credential_request){
        .call = sandbox->call,
        .plan = &sandbox->plan,
        .profile = sandbox->profile,
        .settings = &sandbox->settings,
        .recipient = areas_recipient(sandbox, &sandbox->handle),
    };
}

static bool get_secret(const void *context, const char *name, struct secret *secret,
                       struct error *error)
{
    const struct sandbox *sandbox = context;
    const struct store store = store_for(sandbox->call, &sandbox->settings);

    return store_get(&store, name, secret, error);
}

struct bridge_request areas_bridge(const struct sandbox *sandbox)
{
    return (struct bridge_request){
        .call = sandbox->call,
        .plan = &sandbox->plan,
        .profile = sandbox->profile,
        .settings = &sandbox->settings,
        .profile_dir = sandbox->profile_dir,
        .dir = sandbox->dir,
        .control = driver_control(&sandbox->handle),
        .secrets = {get_secret, sandbox, secret_cache_generation(sandbox->services->secrets)},
    };
}

void areas_record(const struct sandbox *sandbox, const char *kind, struct json *details)
{
    receipts_record(sandbox->services->receipts, sandbox->call->progress, kind, sandbox->name,
                    details);
}

void areas_publish(const struct sandbox *sandbox, const char *event, const struct error *failure)
{
    const struct events *events = &sandbox->services->events;
    AUTO_JSON struct json *line = json_new(JSON_OBJECT);

    json_set_string(line, "event", event);
    json_set_string(line, "sandbox", sandbox->name);
    json_set_int(line, "time", clock_wall_ms());
    json_set_string(line, "agent", sandbox->record ? sandbox->record->agent : sandbox->agent);
    json_set_string(line, "error", failure ? failure->message : NULL);
    events->publish(events->context, line);
}
