#include "tests/unit/sandbox/fake_driver.h"

#include "common/text.h"
#include "tests/unit/unit.h"

#include <unistd.h>

enum {
    USUAL_ABILITIES = ~(CAN_VM | CAN_WINDOW | CAN_OVERLAY) & ((CAN_FILTER_TERMINAL << 1) - 1)
};

struct fake_runtime fake = {USUAL_ABILITIES}, other_fake = {USUAL_ABILITIES};

static struct fake_runtime *runtime_of(const struct sandbox_handle *handle)
{
    return handle->driver == fake_drivers[0] ? &fake : &other_fake;
}

static bool call_hook(const struct fake_runtime *runtime, const char *event, struct error *error)
{
    return !runtime->hook || runtime->hook(event, error);
}

static bool probe(const struct sandbox_handle *handle, const struct settings *settings,
                  bool as_root, struct runtime_offer *offer, struct error *error)
{
    (void)settings, (void)as_root, (void)error;
    offer->abilities = runtime_of(handle)->abilities;
    return true;
}

static bool start(const struct sandbox_handle *handle, const struct plan *plan,
                  const struct image *image, const struct progress *progress, struct error *error)
{
    struct fake_runtime *runtime = runtime_of(handle);
    AUTO_JSON struct json *sent = plan_to_json(plan);

    (void)image, (void)progress;
    ck_assert(!fake.running && !other_fake.running);
    ck_assert(access(handle->dir, F_OK) == 0 && access(plan->workspace, F_OK) == 0);
    runtime->exists = true;
    plan_clear(&runtime->plan);
    if (!plan_from_json(&runtime->plan, sent, error) || !call_hook(runtime, "start", error))
        return false;

    runtime->running = true;
    runtime->starts++;
    runtime->files = json_new(JSON_OBJECT);
    runtime->brokered = json_new(JSON_OBJECT);
    return true;
}

static bool status(const struct sandbox_handle *handle, struct sandbox_status *result,
                   struct error *error)
{
    (void)error;
    *result =
        (struct sandbox_status){runtime_of(handle)->running, runtime_of(handle)->attached, -1};
    return true;
}

static bool attach(const struct sandbox_handle *handle, const struct plan *plan,
                   const struct command *command, struct handover *handover, struct error *error)
{
    (void)plan, (void)error;
    ck_assert(runtime_of(handle)->running && !runtime_of(handle)->frozen);
    strlist_extend(&handover->argv, command->argv);
    strlist_extend(&handover->env, command->env);
    return true;
}

static void keep(struct fake_runtime *runtime, struct json *object, const char *key,
                 const char *value)
{
    json_free(json_take(object, key));
    if (value && *value) {
        json_set_string(object, key, value);
        strlist_add(&runtime->values, value);
    }
}

static struct json *control(const struct sandbox_handle *handle, const struct json *request,
                            struct error *error)
{
    struct fake_runtime *runtime = runtime_of(handle);
    const char *op = json_get_string(request, "op");

    if (!runtime->running)
        error_set(error, ERROR_UNAVAILABLE, "it is not running");
    if (!runtime->running || !call_hook(runtime, op, error))
        return NULL;

    struct json *reply = json_new(JSON_OBJECT);
    if (text_equal(op, CONTROL_FILE_PUT)) {
        keep(runtime, runtime->files, json_get_string(request, "path"),
             json_get_string(request, "contents"));
    } else if (text_equal(op, CONTROL_NET_SECRETS)) {
        const struct json *secret = json_get(request, "secrets")->items[0];

        keep(runtime, runtime->brokered, json_get_string(secret, "name"),
             json_get_string(secret, "value"));
        json_set_string(json_ensure(reply, "placeholders", JSON_OBJECT),
                        json_get_string(secret, "id"), "placeholder");
    } else {
        AUTO_PLAN struct plan told = {0};
        struct plan before = runtime->plan;

        ck_assert_str_eq(op, CONTROL_NET_UPDATE);
        ASSERT_OK(plan_network_from_json(&told, json_get(request, "plan"), error), *error);
        runtime->plan = (struct plan){0};
        plan_merge_live(&runtime->plan, &before, &told);
        plan_clear(&before);
    }
    return reply;
}

static bool freeze(const struct sandbox_handle *handle, struct freeze *held, struct error *error)
{
    struct fake_runtime *runtime = runtime_of(handle);

    ck_assert(runtime->running && !runtime->frozen);
    *held = (struct freeze){.fd = -1};
    runtime->frozen = call_hook(runtime, "freeze", error);
    return runtime->frozen;
}

static bool thaw(const struct sandbox_handle *handle, struct freeze *held, struct error *error)
{
    struct fake_runtime *runtime = runtime_of(handle);

    (void)held;
    ck_assert(runtime->frozen);
    runtime->frozen = false;
    return call_hook(runtime, "thaw", error);
}

static bool stop(const struct sandbox_handle *handle, const struct progress *progress,
                 struct error *error)
{
    struct fake_runtime *runtime = runtime_of(handle);

    (void)progress, (void)error;
    runtime->running = false;
    runtime->attached = 0;
    json_release(&runtime->files);
    json_release(&runtime->brokered);
    return true;
}

static bool remove_all(const struct sandbox_handle *handle, struct error *error)
{
    if (runtime_of(handle)->exists && !call_hook(runtime_of(handle), "remove", error))
        return false;
    runtime_of(handle)->exists = false;
    return stop(handle, NULL, error);
}

const struct driver *const fake_drivers[] = {
    &(const struct driver){"podman", probe, NULL, start, status, attach, control, freeze, thaw,
                           stop, remove_all},
    &(const struct driver){"docker", probe, NULL, start, status, attach, control, freeze, thaw,
                           stop, remove_all},
    NULL,
};
