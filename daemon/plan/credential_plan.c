#include "daemon/plan/credential_plan.h"

#include "common/text.h"

void credential_plan_make(struct credential_plan *plan, const struct profile *profile,
                          const struct settings *settings, struct strlist *unenforced)
{
    *plan = (struct credential_plan){
        .bindings = profile->bindings,
        .binding_count = profile->binding_count,
        .files = profile->files,
        .file_count = profile->file_count,
        .has_broker = text_equal(settings_text(settings, SETTING_RUNTIME), "builtin"),
    };
    if (plan->has_broker)
        return;

    AUTO_STRLIST struct strlist exposed = {0};
    for (size_t i = 0; i < plan->binding_count; i++) {
        if (plan->bindings[i].hosts.count)
            strlist_add(&exposed, plan->bindings[i].name);
    }
    AUTO_FREE char *names = strlist_join(&exposed, " and ");
    if (exposed.count)
        strlist_printf(unenforced, "the broker that keeps %s out of the guest", names);
}

struct json *credential_plan_to_json(const struct credential_plan *plan)
{
    struct json *object = json_new(JSON_OBJECT);
    struct json *files = json_add(object, "files", json_new(JSON_ARRAY));
    for (size_t i = 0; i < plan->file_count; i++) {
        struct json *file = json_push(files, json_new(JSON_OBJECT));
        json_set_string(file, "secret", text_after(plan->files[i].ref, REF_SECRET));
        json_set_string(file, "path", plan->files[i].path);
    }

    struct json *brokered = json_add(object, "brokered", json_new(JSON_ARRAY));
    for (size_t i = 0; plan->has_broker && i < plan->binding_count; i++) {
        if (!plan->bindings[i].hosts.count)
            continue;
        struct json *binding = json_push(brokered, json_new(JSON_OBJECT));
        json_set_string(binding, "name", plan->bindings[i].name);
        json_add(binding, "hosts", json_new_strings(&plan->bindings[i].hosts));
    }
    return object;
}

void credential_plan_clear(struct credential_plan *plan)
{
    *plan = (struct credential_plan){0};
}
