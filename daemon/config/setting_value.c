#include "daemon/config/setting_value.h"

#include "common/path.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    TEXT_LENGTH_MAX = 16 * 1024
};

void setting_value_clear(struct setting_value *value)
{
    free(value->text);
    strlist_clear(&value->list);
    json_free(value->choice);
    *value = (struct setting_value){0};
}

static const char *scalar_text(const struct json *given, struct error *error)
{
    if (!given->text || strlen(given->text) != given->length)
        error_set(error, ERROR_INVALID, "expected a single value");
    else if (given->length > TEXT_LENGTH_MAX)
        error_set(error, ERROR_LIMIT, "it is longer than %d bytes", TEXT_LENGTH_MAX);
    else
        return given->text;
    return NULL;
}

static char *absolute_path(const char *text, const struct path_origin *origin, struct error *error)
{
    if (*text)
        return path_resolve(text, origin->dir, origin->home, error);
    error_set(error, ERROR_INVALID, "the path is empty");
    return NULL;
}

/* Resolves the path in text[start, end), and keeps what is around it. */
static char *resolve_within(const char *text, size_t start, size_t end,
                            const struct path_origin *origin, struct error *error)
{
    AUTO_FREE char *given = text_slice(text + start, end - start);
    AUTO_FREE char *path = absolute_path(given, origin, error);
    return path ? text_printf("%.*s%s%s", (int)start, text, path, text + end) : NULL;
}

static char *image_reference(const char *text, const struct path_origin *origin,
                             struct error *error)
{
    static const char *const file_schemes[] = {
        "oci:", "oci-archive:", "docker-archive:", "rootfs:"};
    for (size_t i = 0; i < ARRAY_COUNT(file_schemes); i++) {
        const char *path = text_after(text, file_schemes[i]);
        if (path && path[0] != '/')
            return resolve_within(text, (size_t)(path - text), strlen(text), origin, error);
    }
    return text_copy(text);
}

static bool add_entry(struct setting_value *value, const struct setting *setting,
                      const struct json *given, const struct path_origin *origin,
                      struct error *error)
{
    const char *text = scalar_text(given, error);
    if (!text)
        return false;
    if (setting->traits & SETTING_OF_WORDS) {
        strlist_split(&value->list, text, " ,\t\r\n");
    } else if (*text && (setting->traits & SETTING_OF_PATHS)) {
        bool has_mode = text_ends_with(text, ":ro") || text_ends_with(text, ":rw");
        char *path = resolve_within(text, 0, strlen(text) - (has_mode ? 3 : 0), origin, error);
        if (!path)
            return false;
        strlist_take(&value->list, path);
    } else if (*text) {
        strlist_add(&value->list, text);
    }
    return value->list.count <= SETTING_ENTRIES_MAX ||
           error_set(error, ERROR_LIMIT, "it has more than %d entries", SETTING_ENTRIES_MAX);
}

static bool parse_list(struct setting_value *value, const struct setting *setting,
                       const struct json *given, const struct path_origin *origin,
                       struct error *error)
{
    if (given->type != JSON_ARRAY)
        return add_entry(value, setting, given, origin, error);
    for (size_t i = 0; i < given->count; i++)
        if (!add_entry(value, setting, given->items[i], origin, error))
            return false;
    return true;
}

static bool parse_choice(struct setting_value *value, const struct setting *setting,
                         const char *word, struct error *error)
{
    for (value->number = 0; setting->choices[value->number]; value->number++) {
        if (strcasecmp(word, setting->choices[value->number]) == 0) {
            value->text = text_copy(setting->choices[value->number]);
            return true;
        }
    }
    AUTO_STRLIST struct strlist choices = {0};
    strlist_add_array(&choices, setting->choices);
    AUTO_FREE char *listed = strlist_join(&choices, ", ");
    return error_set(error, ERROR_INVALID, "\"%s\" is not one of %s", word, listed);
}

static bool parse_switch(struct setting_value *value, const char *word, struct error *error)
{
    bool is_on;

    if (!text_to_switch(word, &is_on))
        return error_set(error, ERROR_INVALID, "\"%s\" is neither on nor off; use " SWITCH_WORDS,
                         word);
    value->number = is_on;
    return true;
}

bool setting_value_parse(struct setting_value *value, const struct setting *setting,
                         const struct json *given, const struct path_origin *origin,
                         struct error *error)
{
    if (setting->type == SETTING_LIST)
        return parse_list(value, setting, given, origin, error);
    const char *text = scalar_text(given, error);
    if (!text)
        return false;

    AUTO_FREE char *word = text_trim(text_copy(text));
    if (*word == '\0')
        return error_set(error, ERROR_INVALID, "the value is empty");
    switch (setting->type) {
    case SETTING_NUMBER:
        return text_to_int(word, setting->min, setting->max, &value->number) ||
               error_set(error, ERROR_INVALID,
                         "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, word,
                         setting->min, setting->max);
    case SETTING_SWITCH:
        return parse_switch(value, word, error);
    case SETTING_CHOICE:
        return parse_choice(value, setting, word, error);
    case SETTING_PATH:
        value->text = absolute_path(text, origin, error);
        break;
    default:
        value->text = setting == &setting_table[SETTING_IMAGE]
                          ? image_reference(word, origin, error)
                          : text_copy(text);
    }
    return value->text != NULL;
}

struct json *setting_value_to_json(const struct setting_value *value, const struct setting *setting)
{
    switch (setting->type) {
    case SETTING_NUMBER:
        return json_new_int(value->number);
    case SETTING_SWITCH:
        return json_new_bool(value->number);
    case SETTING_LIST:
        return json_new_strings(&value->list);
    default:
        return json_new_string(value->text);
    }
}
