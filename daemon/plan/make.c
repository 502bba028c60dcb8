#include "daemon/plan/make.h"

#include "common/text.h"
#include "daemon/plan/fields.h"
#include "daemon/plan/mounts.h"

#include <stdlib.h>

enum {
    PIDS_MAX = 8192
};

static void take_settings(const struct plan_field *fields, void *record,
                          const struct settings *settings)
{
    for (const struct plan_field *field = fields; field->key; field++) {
        void *member = plan_member(field, record);

        if (field->type == PLAN_GROUP)
            take_settings(field->fields, member, settings);
        if (!field->setting)
            continue;

        const struct setting_value *value = &settings->values[field->setting - 1];
        if (field->type == PLAN_TEXT)
            *(char **)member = text_copy(value->text);
        else if (field->type == PLAN_TEXTS)
            strlist_extend(member, &value->list);
        else if (field->type == PLAN_SWITCH)
            *(bool *)member = value->number != 0;
        else if (field->type == PLAN_NUMBER)
            *(int64_t *)member = value->number;
        else if (!plan_member_set_name(field, record, value->text))
            abort();
    }
}

static void take_offer(struct plan *plan, const struct runtime_offer *offer)
{
    plan->runtime.name = text_copy(offer->name);
    plan->runtime.program = text_copy(offer->program);
    plan->runtime.abilities = offer->abilities;
    plan->runtime.containerd_runtime = text_copy(offer->containerd_runtime);
    plan->runtime.hypervisor = text_copy(offer->hypervisor);
    plan->isolation = plan_can(plan, CAN_VM) ? ISOLATION_VM : ISOLATION_CONTAINER;
    plan->emulated = offer->emulated;
    plan->isolation_note = text_copy(offer->note);
}

static void take_credentials(struct plan *plan, const struct profile *profile)
{
    struct credential_plan *credentials = &plan->credentials;

    for (size_t i = 0; i < profile->file_count; i++)
        *ARRAY_PUSH(credentials->files, credentials->file_count) = (struct secret_file){
            text_copy(text_after(profile->files[i].ref, REF_SECRET)),
            text_copy(profile->files[i].path),
        };

    for (size_t i = 0; plan_can(plan, CAN_BROKER) && i < profile->binding_count; i++) {
        const struct binding *binding = &profile->bindings[i];
        if (binding->hosts.count == 0)
            continue;

        struct brokered_variable *variable =
            ARRAY_PUSH(credentials->brokered, credentials->brokered_count);
        variable->name = text_copy(binding->name);
        strlist_extend(&variable->hosts, &binding->hosts);
    }
}

static void take_profile(struct plan *plan, const struct profile *profile, const char *title)
{
    plan->profile = text_copy(profile->name);
    plan->guest_home = text_copy(profile->guest_home);
    plan->run_as_root = profile->run_as_root;
    plan->sudo = profile->sudo;
    plan->runtime.generic_boot = profile->generic_boot;
    if (profile->kind == PROFILE_GUI)
        plan->runtime.window_title = text_copy(title ? title : profile->name);

    for (size_t i = 0; i < profile->volume_count; i++) {
        const struct volume *volume = &profile->volumes[i];
        bool in_memory = volume->kind == VOLUME_TMPFS;

        *ARRAY_PUSH(plan->volumes, plan->volume_count) =
            (struct volume){volume->kind, text_copy(volume->path),
                            in_memory ? volume->size_bytes : 0, volume->file};
    }
    take_credentials(plan, profile);
}

bool plan_make(struct plan *plan, const struct plan_sources *sources, struct error *error)
{
    const struct profile *profile = sources->profile;
    const struct settings *settings = sources->settings;

    *plan = (struct plan){
        .sandbox = text_copy(sources->sandbox),
        .workspace = text_copy(sources->workspace),
        .pids_max = PIDS_MAX,
    };
    if (profile->unpublished && !settings_chosen(settings, SETTING_IMAGE))
        return error_set(error, ERROR_UNAVAILABLE,
                         "%s has no published image; build one and name it with --image",
                         profile->name);

    take_settings(plan_fields, plan, settings);
    take_offer(plan, sources->offer);
    take_profile(plan, profile, settings_text(settings, SETTING_TITLE));
    if (plan->cpus > sources->host_cpus)
        plan->cpus = sources->host_cpus;

    if (!plan_make_network(&plan->network, profile, settings, error) ||
        !plan_make_view(&plan->view, sources, error))
        return false;
    plan_lay_out_mounts(plan);
    return plan_make_fit(plan, sources, error);
}
