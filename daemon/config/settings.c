#include "daemon/config/settings.h"

#include "common/env.h"
#include "common/suggest.h"
#include "common/text.h"
#include "daemon/config/setting_value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE_PREFIX "BRIG_"

static const char *const source_names[] = {
    [SOURCE_DEFAULT] = "default",
    [SOURCE_PROFILE] = "profile",
    [SOURCE_USER_FILE] = "config.yaml",
    [SOURCE_PROJECT_FILE] = ".brig.yaml",
    [SOURCE_REMEMBERED] = "remembered",
    [SOURCE_VARIABLE] = "variable",
    [SOURCE_PROFILE_VARIABLE] = "profile variable",
    [SOURCE_FLAG] = "flag",
};

/* Ignoring one of these would leave its user believing that it still works. */
static const struct {
    const char *name;
    const char *replacement;
} retired_variables[] = {
    {"BRIG_CREDENTIALS_CMD", "store the value with `brig secret import AGENT --from-command CMD`"},
    {"BRIG_TEMPLATE_DIR", "set BRIG_PROFILE_DIR"},
    {"BRIG_ALLOW_EXPIRED", "an expired credential is now delivered with a warning"},
};

static void set_default(struct settings *settings, size_t id)
{
    const struct setting *setting = &setting_table[id];
    settings->values[id] = (struct setting_value){0};
    if (!setting->fallback)
        return;
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *fallback = json_new_string(setting->fallback);
    if (!setting_value_parse(&settings->values[id], setting, fallback, NULL, &error))
        abort();
}

void settings_init(struct settings *settings)
{
    for (size_t id = 0; id < SETTING_COUNT; id++)
        set_default(settings, id);
}

void settings_clear(struct settings *settings)
{
    for (size_t id = 0; id < SETTING_COUNT; id++)
        setting_value_clear(&settings->values[id]);
}

void settings_forget_choices(struct settings *settings)
{
    for (size_t id = 0; id < SETTING_COUNT; id++) {
        if (settings->values[id].choice) {
            setting_value_clear(&settings->values[id]);
            set_default(settings, id);
        }
    }
}

const char *settings_text(const struct settings *settings, enum setting_id id)
{
    return settings->values[id].text;
}

int64_t settings_number(const struct settings *settings, enum setting_id id)
{
    return settings->values[id].number;
}

bool settings_on(const struct settings *settings, enum setting_id id)
{
    return settings->values[id].number != 0;
}

const struct strlist *settings_list(const struct settings *settings, enum setting_id id)
{
    return &settings->values[id].list;
}

bool settings_chosen(const struct settings *settings, enum setting_id id)
{
    return settings->values[id].source > SOURCE_PROFILE;
}

static int key_letter(char c)
{
    return c == '-' || c == '.' ? '_' : tolower((unsigned char)c);
}

/* What follows `key` in `text`, taking letter case and separators loosely; or NULL. */
static const char *after_key(const char *text, const char *key)
{
    for (; *key; text++, key++)
        if (key_letter(*text) != key_letter(*key))
            return NULL;
    return text;
}

/* Finds the setting whose key, followed by `end`, starts `text`. */
static bool match_key(const char *text, char end, enum setting_id *id)
{
    for (*id = 0; *id < SETTING_COUNT; (*id)++) {
        const char *rest = after_key(text, setting_table[*id].key);
        if (rest && *rest == end)
            return true;
    }
    return false;
}

bool settings_find_key(const char *key, enum setting_id *id, struct error *error)
{
    if (match_key(key, '\0', id))
        return true;
    struct suggestion guess = {.typed = key};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        suggestion_offer(&guess, setting_table[i].key);
    error_set(error, ERROR_INVALID, "unknown setting \"%s\"", key);
    return suggestion_explain(&guess, error);
}

static bool outranks(const struct setting_value *offer, const struct setting_value *held,
                     unsigned traits)
{
    bool is_file = held->source == SOURCE_USER_FILE || held->source == SOURCE_PROJECT_FILE;
    if ((traits & SETTING_POLICY) && offer->source == SOURCE_REMEMBERED && is_file)
        return offer->number >= held->number;
    return offer->source >= held->source;
}

/* Sorted, so that the same entries make the same plan whichever sources they came from. */
static void unite(struct strlist *list, const struct strlist *more)
{
    strlist_extend(list, more);
    strlist_sort(list);
    for (size_t i = list->count; i > 1; i--)
        if (strcmp(list->items[i - 1], list->items[i - 2]) == 0)
            strlist_remove(list, i - 1);
}

static void add_to(struct setting_value *held, const struct setting_value *offer, bool is_choice)
{
    unite(&held->list, &offer->list);
    if (offer->source > held->source)
        held->source = offer->source;
    if (is_choice) {
        AUTO_STRLIST struct strlist chosen = {0};
        json_to_strings(held->choice, &chosen);
        unite(&chosen, &offer->list);
        json_free(held->choice);
        held->choice = json_new_strings(&chosen);
    }
}

static bool offer_value(struct settings *settings, enum setting_id id, const struct json *given,
                        enum setting_source source, const struct path_origin *origin,
                        struct error *error)
{
    const struct setting *setting = &setting_table[id];
    struct setting_value *held = &settings->values[id];
    CLEANUP(setting_value_clear) struct setting_value offer = {.source = source};
    const struct json *also = source == SOURCE_REMEMBERED ? json_get(given, SETTINGS_ALSO) : NULL;
    if (!setting_value_parse(&offer, setting, also ? also : given, origin, error))
        return false;

    if (also) {
        if (held->source < source) {
            add_to(held, &offer, false);
            held->choice = json_copy(given);
        }
        return true;
    }
    bool is_choice = (setting->traits & SETTING_REMEMBERED) && source >= SOURCE_REMEMBERED;
    if (setting->traits & SETTING_ADDITIVE) {
        add_to(held, &offer, is_choice);
        return json_count(held->choice) <= SETTING_ENTRIES_MAX ||
               error_set(error, ERROR_LIMIT,
                         "with those asked for now, the sandbox would remember more than %d "
                         "entries; `brig rm` makes it forget",
                         SETTING_ENTRIES_MAX);
    }
    /* A choice that a stricter file overrules is still remembered, for when that file changes. */
    if (is_choice && source >= held->source) {
        json_free(held->choice);
        held->choice = setting_value_to_json(&offer, setting);
    }
    if (outranks(&offer, held, setting->traits)) {
        offer.choice = STEAL(held->choice);
        setting_value_clear(held);
        *held = offer;
        offer = (struct setting_value){0};
    }
    return true;
}

static bool apply_member(struct settings *settings, const struct json *member,
                         enum setting_source source, const struct path_origin *origin,
                         bool seen[SETTING_COUNT], struct error *error)
{
    enum setting_id id;
    if (!settings_find_key(member->key, &id, error))
        return false;
    const struct setting *setting = &setting_table[id];
    if (seen[id])
        return error_set(error, ERROR_INVALID, "%s is set twice", setting->key);
    seen[id] = true;
    if ((setting->traits & SETTING_NOT_STORED) && source < SOURCE_VARIABLE)
        return error_set(error, ERROR_INVALID, "%s cannot be set in a file; use --%s", setting->key,
                         setting->flag);
    if (member->type == JSON_NULL || offer_value(settings, id, member, source, origin, error))
        return true;
    if (source != SOURCE_FLAG || !setting->flag)
        return error_wrap(error, "%s", setting->key);
    if (error->code == ERROR_INVALID)
        error->code = ERROR_USAGE;
    return error_wrap(error, "--%s", setting->flag);
}

bool settings_apply(struct settings *settings, const struct json *object,
                    enum setting_source source, const char *dir, const char *home,
                    struct error *error)
{
    if (!object)
        return true;
    if (object->type != JSON_OBJECT && object->type != JSON_NULL)
        return error_set(error, ERROR_INVALID, "expected settings as `key: value` lines");
    const struct path_origin origin = {dir, home};
    bool seen[SETTING_COUNT] = {0};
    for (size_t i = 0; i < object->count; i++) {
        const struct json *member = object->items[i];
        if (!apply_member(settings, member, source, &origin, seen, error))
            return member->line > 0 && error_wrap(error, "line %u", member->line);
    }
    return true;
}

bool settings_apply_variables(struct settings *settings, const struct strlist *env,
                              const char *profile, const char *dir, struct error *error)
{
    for (size_t i = 0; i < ARRAY_COUNT(retired_variables); i++)
        if (env_get(env, retired_variables[i].name))
            return error_set(error, ERROR_INVALID, "%s is no longer read; unset it: %s",
                             retired_variables[i].name, retired_variables[i].replacement);

    const struct path_origin origin = {dir, env_get(env, "HOME")};
    for (size_t i = 0; i < env->count; i++) {
        const char *entry = env->items[i];
        const char *name = text_after(entry, VARIABLE_PREFIX);
        const char *equals = strchr(entry, '=');
        if (!name || !equals || equals[1] == '\0')
            continue;

        enum setting_id id;
        const char *rest = profile ? after_key(name, profile) : NULL;
        bool is_general = match_key(name, '=', &id);
        if (!is_general && !(rest && *rest == '_' && match_key(rest + 1, '=', &id)))
            continue;
        AUTO_JSON struct json *given = json_new_string(equals + 1);
        enum setting_source source = is_general ? SOURCE_VARIABLE : SOURCE_PROFILE_VARIABLE;
        if (!offer_value(settings, id, given, source, &origin, error))
            return error_wrap(error, "%.*s", (int)(equals - entry), entry);
    }
    return true;
}

struct json *settings_choices(const struct settings *settings)
{
    struct json *choices = json_new(JSON_OBJECT);
    for (size_t id = 0; id < SETTING_COUNT; id++)
        if (settings->values[id].choice)
            json_add(choices, setting_table[id].key, json_copy(settings->values[id].choice));
    return choices;
}

struct json *settings_to_json(const struct settings *settings)
{
    struct json *rows = json_new(JSON_ARRAY);
    for (size_t id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &setting_table[id];
        const struct setting_value *value = &settings->values[id];
        if (value->source == SOURCE_DEFAULT && !setting->fallback &&
            setting->type != SETTING_SWITCH)
            continue;
        struct json *row = json_push(rows, json_new(JSON_OBJECT));
        json_set_string(row, "key", setting->key);
        json_set(row, "value", setting_value_to_json(value, setting));
        json_set_string(row, "source", source_names[value->source]);
    }
    return rows;
}
