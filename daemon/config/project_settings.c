/* Which of a project's settings apply before the user has trusted its file. */
#include "common/text.h"
#include "daemon/config/project.h"
#include "daemon/config/settings.h"
#include "daemon/lib/yaml.h"

/* A project's file outranks the user's own, so even a strict choice can loosen a stricter one. */
static bool is_harmless(const struct project *project, enum setting_id id, const struct json *entry,
                        const struct settings *settings, bool *harmless, struct error *error)
{
    unsigned traits = setting_table[id].traits;
    *harmless = id == SETTING_MEM || id == SETTING_CPUS || (traits & SETTING_ADDITIVE);
    if (!(traits & SETTING_POLICY))
        return true;

    AUTO_JSON struct json *alone = json_new(JSON_OBJECT);
    AUTO_SETTINGS struct settings proposed = {0};
    json_add(alone, entry->key, json_copy(entry))->line = entry->line;
    if (!settings_apply(&proposed, alone, SOURCE_PROJECT_FILE, project->root, NULL, error))
        return false;
    *harmless = settings_number(&proposed, id) >= settings_number(settings, id);
    return true;
}

struct json *project_settings(const struct project *project, const struct settings *settings,
                              struct strlist *withheld, struct error *error)
{
    AUTO_JSON struct json *in_force = json_new(JSON_OBJECT);
    for (size_t i = 0; i < json_count(project->document); i++) {
        const struct json *entry = project->document->items[i];
        enum setting_id id;
        bool applies = true;
        if (!settings_find_key(entry->key, &id, error)) {
            yaml_fail(entry, error, "%s", error->message);
            return NULL;
        }
        if (!project->trusted && !is_harmless(project, id, entry, settings, &applies, error))
            return NULL;
        if (applies)
            json_add(in_force, entry->key, json_copy(entry))->line = entry->line;
        else if (withheld)
            strlist_add(withheld, setting_table[id].key);
    }
    return STEAL(in_force);
}
