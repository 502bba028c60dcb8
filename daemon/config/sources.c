#include "daemon/config/sources.h"

#include "common/env.h"
#include "common/text.h"
#include "daemon/config/settings_files.h"

#include <ctype.h>
#include <string.h>

static bool apply_profile(const struct profile *profile, const char *profile_dir, const char *home,
                          struct settings *settings, struct error *error)
{
    AUTO_JSON struct json *values = json_new(JSON_OBJECT);
    json_set_string(values, setting_table[SETTING_IMAGE].key, profile->image);
    json_set_int(values, setting_table[SETTING_MEM].key, profile->memory_mb);
    json_set_int(values, setting_table[SETTING_CPUS].key, profile->cpus);
    json_set_string(values, setting_table[SETTING_TITLE].key, profile->gui_title);
    json_set_string(values, setting_table[SETTING_HYPERVISOR].key, profile->hypervisor);
    json_set_string(values, setting_table[SETTING_ROOTFS_TYPE].key, profile->rootfs_type);
    json_set_string(values, setting_table[SETTING_RUNTIME_BIN].key, profile->runtime_bin);
    return settings_apply(settings, values, SOURCE_PROFILE, profile_dir, home, error) ||
           error_wrap(error, "the profile %s", profile->name);
}

bool sources_gather(const struct sources *sources, struct settings *settings, struct error *error)
{
    const struct request *request = sources->call->request;
    const char *home = env_get(&request->env, "HOME");

    settings_init(settings);
    if (!settings_apply_variables(settings, &request->env, sources->profile_name, request->cwd,
                                  error) ||
        !settings_apply(settings, request->options, SOURCE_FLAG, request->cwd, home, error))
        return false;
    if (sources->ignores_choices)
        settings_forget_choices(settings);

    return (!sources->profile ||
            apply_profile(sources->profile, sources->profile_dir, home, settings, error)) &&
           settings_files_apply(sources->files, sources->profile_dir, home, settings, error);
}

bool sources_add_project(const struct call *call, const struct project *project,
                         struct settings *settings, struct error *error)
{
    if (!project || !project->file)
        return true;

    const char *home = env_get(&call->request->env, "HOME");
    AUTO_JSON struct json *values = project_settings(project, settings, NULL, error);
    if (values && settings_apply(settings, values, SOURCE_PROJECT_FILE, project->root, home, error))
        return true;
    return error_wrap(error, "%s", project->file);
}

bool sources_add_remembered(const struct call *call, const struct json *choices,
                            struct settings *settings, struct error *error)
{
    const char *home = env_get(&call->request->env, "HOME");

    return settings_apply(settings, choices, SOURCE_REMEMBERED, NULL, home, error) ||
           error_wrap(error, "what the sandbox remembers");
}

/* A new string: the prefix of the variables for the profile that this word names. */
static char *variable_prefix(const char *word)
{
    char *prefix = text_printf("BRIG_%s_", word);
    for (char *c = prefix; *c; c++)
        *c = strchr("-.", *c) ? '_' : (char)toupper((unsigned char)*c);
    return prefix;
}

static void warn_of_alias(const struct call *call, const char *alias, const char *profile)
{
    const struct strlist *env = &call->request->env;
    AUTO_FREE char *wrong = variable_prefix(alias);
    for (size_t i = 0; i < env->count; i++) {
        const char *rest = text_after(env->items[i], wrong);
        AUTO_FREE char *key = rest ? text_slice(rest, strcspn(rest, "=")) : NULL;
        AUTO_ERROR struct error no_setting = {0};
        enum setting_id id;
        if (!key || !settings_find_key(key, &id, &no_setting))
            continue;

        AUTO_FREE char *right = variable_prefix(profile);
        progress_say(call->progress, PROGRESS_WARNING, "%s%s does not apply to %s; use %s%s", wrong,
                     key, profile, right, key);
    }
}

void sources_warn_unread(const struct call *call, const struct profile *profile)
{
    static const char *const named_after_flags[][2] = {
        {"BRIG_OFFLINE", "BRIG_NETWORK=offline"},
        {"BRIG_MEMORY", "BRIG_MEM"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(named_after_flags); i++)
        if (env_get(&call->request->env, named_after_flags[i][0]))
            progress_say(call->progress, PROGRESS_WARNING, "%s is not read; use %s",
                         named_after_flags[i][0], named_after_flags[i][1]);

    for (size_t i = 0; i < profile->aliases.count; i++)
        warn_of_alias(call, profile->aliases.items[i], profile->name);
}
