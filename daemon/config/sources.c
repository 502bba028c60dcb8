#include "daemon/config/sources.h"

#include "common/env.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/config/project.h"
#include "daemon/config/settings_files.h"
#include "daemon/driver/driver.h"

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

static bool apply_project(const struct project *project, const char *home,
                          struct settings *settings, struct error *error)
{
    if (!project || !project->file)
        return true;
    AUTO_JSON struct json *values = project_settings(project, settings, NULL, error);
    if (values && settings_apply(settings, values, SOURCE_PROJECT_FILE, project->root, home, error))
        return true;
    return error_wrap(error, "%s", project->file);
}

bool sources_gather(const struct call *call, const struct profile *profile,
                    const char *profile_name, const char *profile_dir,
                    enum source_selection selection, struct settings *settings,
                    struct project **project, struct error *error)
{
    const struct request *request = call->request;
    const char *home = env_get(&request->env, "HOME");
    settings_init(settings);
    if (!settings_apply_variables(settings, &request->env, profile_name, request->cwd, error) ||
        !settings_apply(settings, request->options, SOURCE_FLAG, request->cwd, home, error))
        return false;
    if (selection == SOURCES_BUT_CHOICES)
        settings_forget_choices(settings);
    return (!profile || apply_profile(profile, profile_dir, home, settings, error)) &&
           (!project || *project || project_find(call, settings, project, error)) &&
           settings_files_apply(call->services->settings_files, profile_dir, home, settings,
                                error) &&
           (!project || apply_project(*project, home, settings, error));
}

/* A program that is named without a runtime says which runtime it is by its own name. */
static const char *implied_runtime(const char *program, struct error *error)
{
    if (!program)
        return drivers[0]->name;
    for (const struct driver *const *driver = drivers; *driver; driver++)
        if (strstr(path_base(program), (*driver)->name))
            return (*driver)->name;
    error_set(error, ERROR_INVALID, "cannot tell which runtime %s is; set BRIG_RUNTIME too",
              program);
    return NULL;
}

bool sources_complete(const struct call *call, const struct json *remembered,
                      struct settings *settings, struct error *error)
{
    const char *home = env_get(&call->request->env, "HOME");
    if (!settings_apply(settings, remembered, SOURCE_REMEMBERED, NULL, home, error))
        return error_wrap(error, "what the sandbox remembers");
    if (settings_text(settings, SETTING_RUNTIME))
        return true;

    const char *runtime = implied_runtime(settings_text(settings, SETTING_RUNTIME_BIN), error);
    AUTO_JSON struct json *values = json_new(JSON_OBJECT);
    json_set_string(values, setting_table[SETTING_RUNTIME].key, runtime);
    return runtime && settings_apply(settings, values, SOURCE_DEFAULT, NULL, home, error);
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
