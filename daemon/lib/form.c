#include "daemon/lib/form.h"

#include "common/suggest.h"
#include "common/text.h"
#include "daemon/lib/yaml.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    SIZE_DIGITS_MAX = 7,
    MODE_MAX = 0777,
};

static void *member_at(void *record, size_t offset)
{
    return (char *)record + offset;
}

const struct json *form_given(const struct json *node, const char *key)
{
    const struct json *value = json_get(node, key);
    return json_is(value, JSON_NULL) ? NULL : value;
}

/* Numbers and booleans count as text, so `value: 1` needs no quotes. */
static const char *read_text(const struct form_field *field, const struct json *node,
                             struct error *error)
{
    if (node->type == JSON_ARRAY || node->type == JSON_OBJECT) {
        yaml_fail(node, error, "\"%s\" wants a single value here, not a %s", field->key,
                  node->type == JSON_ARRAY ? "list" : "mapping");
        return NULL;
    }
    if (node->type == JSON_NULL || (node->length == 0 && !field->may_be_empty)) {
        yaml_fail(node, error, "\"%s\" has an empty value", field->key);
        return NULL;
    }
    if (field->check && !field->check(node->text, error)) {
        yaml_fail(node, error, "%s: %s", field->key, error->message);
        return NULL;
    }
    return node->text;
}

static bool check_list(const struct form_field *field, const struct json *node, struct error *error)
{
    if (node->type != JSON_ARRAY)
        return yaml_fail(node, error,
                         "\"%s\" must be a list: [a, b], or one \"- \" line for each entry",
                         field->key);
    int64_t max = field->max ? field->max : FORM_LIST_MAX;
    if ((int64_t)node->count > max)
        return yaml_fail(node, error, "\"%s\" has more than %" PRId64 " entries", field->key, max);
    return true;
}

static bool read_texts(const struct form_field *field, const struct json *node,
                       struct strlist *list, struct error *error)
{
    if (!check_list(field, node, error))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        const char *text = read_text(field, node->items[i], error);
        if (!text)
            return false;
        strlist_add(list, text);
    }
    return true;
}

static int index_of_word(const char *const *words, const char *text)
{
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(words[i], text) == 0)
            return i;
    }
    return -1;
}

static bool parse_switch(const char *text, bool *value, struct error *error)
{
    return text_to_switch(text, value) || error_set(error, ERROR_INVALID, "true or false");
}

static bool parse_number(const struct form_field *field, const char *text, int64_t *value,
                         struct error *error)
{
    return text_to_int(text, field->min, field->max, value) ||
           error_set(error, ERROR_INVALID, "a whole number from %" PRId64 " to %" PRId64,
                     field->min, field->max);
}

static bool parse_size(const char *text, int64_t *bytes, struct error *error)
{
    static const char units[] = "kmg";
    static const char *const endings[] = {"", "b", "ib", NULL};

    size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits + (text[digits] == ' ');
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    *bytes = 0;
    if (digits <= SIZE_DIGITS_MAX && unit && index_of_word(endings, rest + 1) >= 0)
        *bytes = strtoll(text, NULL, 10) << (10 * (unit - units + 1));
    return *bytes > 0 || error_set(error, ERROR_INVALID, "a size with its unit, such as 64m or 1g");
}

static bool parse_mode(const char *text, int64_t *mode, struct error *error)
{
    const char *digits = text_after(text, "0o") ? text + 2 : text;
    size_t length = strspn(digits, "01234567");
    *mode = strtol(digits, NULL, 8);
    return (length >= 3 && !digits[length] && *mode <= MODE_MAX) ||
           error_set(error, ERROR_INVALID, "octal permissions, such as \"0600\"");
}

static bool parse_choice(const struct form_field *field, const char *text, void *member,
                         struct error *error)
{
    int index = index_of_word(field->choices, text);
    if (index < 0) {
        AUTO_STRLIST struct strlist choices = {0};
        strlist_add_array(&choices, field->choices);
        AUTO_FREE char *joined = strlist_join(&choices, ", ");
        return error_set(error, ERROR_INVALID, "one of %s", joined);
    }
    if (field->type == FORM_WORD)
        *(const char **)member = field->choices[index];
    else
        *(int *)member = index;
    return true;
}

/* On failure the error says what the text should have been. */
static bool parse_scalar(const struct form_field *field, const char *text, void *member,
                         struct error *error)
{
    switch (field->type) {
    case FORM_SWITCH:
        return parse_switch(text, member, error);
    case FORM_NUMBER:
        return parse_number(field, text, member, error);
    case FORM_SIZE:
        return parse_size(text, member, error);
    case FORM_MODE:
        return parse_mode(text, member, error);
    case FORM_CHOICE:
    case FORM_WORD:
        return parse_choice(field, text, member, error);
    case FORM_ENTRY:
        strlist_add(member, text);
        return true;
    default:
        *(const char **)member = text;
        return true;
    }
}

static void respell(struct json *node, enum json_type type, char *text)
{
    free(node->text);
    node->type = type;
    node->text = text;
    node->length = strlen(text);
}

static bool read_scalar(const struct form_field *field, struct json *node, void *member,
                        struct error *error)
{
    const char *text = read_text(field, node, error);
    if (!text)
        return false;
    if (!parse_scalar(field, text, member, error))
        return yaml_fail(node, error, "\"%s\" must be %s, not \"%s\"", field->key, error->message,
                         text);

    if (field->type == FORM_NUMBER)
        respell(node, JSON_NUMBER, text_printf("%" PRId64, *(int64_t *)member));
    else if (field->type == FORM_SWITCH)
        respell(node, JSON_BOOL, text_copy(*(bool *)member ? "true" : "false"));
    else if (field->choices)
        respell(node, JSON_STRING, text_copy(field->choices[index_of_word(field->choices, text)]));
    return true;
}

static bool read_record(const struct form *form, struct json *node, void *record, const void *root,
                        struct error *error);

static bool read_records(const struct form_field *field, struct json *node, void *record,
                         const void *root, struct error *error)
{
    bool alone = field->form->may_stand_alone && node->type == JSON_OBJECT;
    if (!alone && !check_list(field, node, error))
        return false;

    void **array = member_at(record, field->offset);
    size_t *count = member_at(record, field->count_offset);
    for (size_t i = 0; i < (alone ? 1 : node->count); i++) {
        *array = memory_grow(*array, *count, field->form->size);
        void *entry = member_at(*array, (*count)++ * field->form->size);
        if (!read_record(field->form, alone ? node : node->items[i], entry, root, error))
            return false;
    }
    return true;
}

static bool read_field(const struct form_field *field, struct json *node, void *record,
                       const void *root, struct error *error)
{
    void *member = member_at(record, field->offset);
    switch (field->type) {
    case FORM_RETIRED:
        return yaml_fail(node, error, "\"%s\" is no longer a field; %s", field->key,
                         field->summary);
    case FORM_ANY:
        return true;
    case FORM_RECORDS:
        return read_records(field, node, record, root, error);
    case FORM_TEXTS:
        return read_texts(field, node, member, error);
    case FORM_TREE:
        *(const struct json **)member = node;
        return node->type == JSON_STRING || node->type == JSON_OBJECT ||
               yaml_fail(node, error, "\"%s\" must be text or a mapping", field->key);
    default:
        return read_scalar(field, node, member, error);
    }
}

static const struct form_field *find_field(const struct form *form, const char *key)
{
    for (const struct form_field *field = form->fields; field->key; field++) {
        if ((form->is_strict ? strcmp : strcasecmp)(field->key, key) == 0)
            return field;
    }
    return NULL;
}

static bool fail_unknown(const struct form *form, const struct json *member, struct error *error)
{
    struct suggestion guess = {.typed = member->key};
    for (const struct form_field *field = form->fields; field->key; field++) {
        if (field->type != FORM_RETIRED)
            suggestion_offer(&guess, field->key);
    }
    yaml_fail(member, error, "%s has no field \"%s\"", form->noun, member->key);
    return suggestion_explain(&guess, error);
}

/* Puts each value of a mapping at its field's index. */
static bool match_fields(const struct form *form, struct json *node, struct json **values,
                         struct error *error)
{
    if (node->type != JSON_OBJECT && form->shorthand) {
        values[find_field(form, form->shorthand) - form->fields] = node;
        return true;
    }
    /* A version comes first so that it is checked first, and makes a poor example. */
    const struct form_field *example = form->fields + text_equal(form->fields->key, "version");
    if (node->type != JSON_OBJECT)
        return yaml_fail(node, error, "%s must be a mapping, with lines such as \"%s: …\"",
                         form->noun, example->key);

    for (size_t i = 0; i < node->count; i++) {
        struct json *member = node->items[i];
        const struct form_field *field = find_field(form, member->key);
        if (!field)
            return fail_unknown(form, member, error);
        if (values[field - form->fields])
            return yaml_fail(member, error, "\"%s\" is given twice", field->key);
        values[field - form->fields] = member;
        memcpy(member->key, field->key, strlen(field->key));
    }
    return true;
}

static bool read_record(const struct form *form, struct json *node, void *record, const void *root,
                        struct error *error)
{
    if (form->defaults)
        memcpy(record, form->defaults, form->size);

    struct json *values[FORM_FIELDS_MAX] = {0};
    if (!match_fields(form, node, values, error))
        return false;

    for (const struct form_field *field = form->fields; field->key; field++) {
        struct json *value = values[field - form->fields];
        if (value && (value->type != JSON_NULL || form->is_strict)) {
            if (!read_field(field, value, record, root, error))
                return false;
        } else if (field->required) {
            return yaml_fail(value ? value : node, error, "%s needs \"%s\": %s", form->noun,
                             field->key, field->summary);
        }
    }
    return !form->finish || form->finish(record, node, root, error);
}

bool form_read(const struct form *form, struct json *node, void *record, struct error *error)
{
    return read_record(form, node, record, record, error);
}

static void clear_records(const struct form_field *field, void *record)
{
    void **array = member_at(record, field->offset);
    size_t *count = member_at(record, field->count_offset);
    for (size_t i = 0; i < *count; i++)
        form_clear(field->form, member_at(*array, i * field->form->size));
    memory_release(array);
    *count = 0;
}

void form_clear(const struct form *form, void *record)
{
    for (const struct form_field *field = form->fields; field->key; field++) {
        if (field->type == FORM_RECORDS)
            clear_records(field, record);
        else if (field->type == FORM_TEXTS)
            strlist_clear(member_at(record, field->offset));
    }
}
