/* All that is done to a plan by walking its description. */
#include "daemon/plan/plan.h"

#include "common/text.h"
#include "daemon/plan/fields.h"
#include "daemon/plan/mounts.h"

#include <stdlib.h>

void *plan_member(const struct plan_field *field, const void *record)
{
    return (char *)record + field->offset;
}

bool plan_member_set_name(const struct plan_field *field, void *record, const char *name)
{
    unsigned *member = plan_member(field, record);

    for (unsigned i = 0; field->names[i]; i++) {
        if (text_equal(field->names[i], name)) {
            *member = field->type == PLAN_BITS ? *member | 1U << i : i;
            return true;
        }
    }
    return false;
}

static size_t *count_of(const struct plan_field *field, const void *record)
{
    return (size_t *)((char *)record + field->count_offset);
}

static void *element_of(const struct plan_field *field, const void *record, size_t index)
{
    return *(char **)plan_member(field, record) + index * field->record_size;
}

static void clear_fields(const struct plan_field *fields, void *record)
{
    for (const struct plan_field *field = fields; field->key; field++) {
        void *member = plan_member(field, record);

        if (field->type == PLAN_GROUP)
            clear_fields(field->fields, member);
        if (field->type == PLAN_TEXTS)
            strlist_clear(member);
        while (field->type == PLAN_RECORDS && *count_of(field, record) > 0)
            clear_fields(field->fields, element_of(field, record, --*count_of(field, record)));
        if (field->type == PLAN_TEXT || field->type == PLAN_RECORDS)
            memory_release(member);
    }
}

void plan_clear(struct plan *plan)
{
    clear_fields(plan_fields, plan);
    *plan = (struct plan){0};
}

static struct json *write_fields(const struct plan_field *fields, const void *record);

static struct json *write_field(const struct plan_field *field, const void *record)
{
    const void *member = plan_member(field, record);
    struct json *array;

    switch (field->type) {
    case PLAN_TEXT:
        return json_new_string(*(char *const *)member);
    case PLAN_TEXTS:
        return json_new_strings(member);
    case PLAN_SWITCH:
        return json_new_bool(*(const bool *)member);
    case PLAN_NUMBER:
        return json_new_int(*(const int64_t *)member);
    case PLAN_CHOICE:
        return json_new_string(field->names[*(const unsigned *)member]);
    case PLAN_GROUP:
        return write_fields(field->fields, member);
    case PLAN_BITS:
        array = json_new(JSON_ARRAY);
        for (unsigned i = 0; field->names[i]; i++)
            if (*(const unsigned *)member & 1U << i)
                json_push(array, json_new_string(field->names[i]));
        return array;
    case PLAN_RECORDS:
        array = json_new(JSON_ARRAY);
        for (size_t i = 0; i < *count_of(field, record); i++)
            json_push(array, write_fields(field->fields, element_of(field, record, i)));
        return array;
    }
    abort();
}

static struct json *write_fields(const struct plan_field *fields, const void *record)
{
    struct json *object = json_new(JSON_OBJECT);

    for (const struct plan_field *field = fields; field->key; field++)
        json_add(object, field->key, write_field(field, record));
    return object;
}

struct json *plan_to_json(const struct plan *plan)
{
    return write_fields(plan_fields, plan);
}

struct json *plan_network_to_json(const struct plan *plan)
{
    return write_fields(plan_network_fields, &plan->network);
}

static bool read_fields(const struct plan_field *fields, void *record, const struct json *object);

static bool read_records(const struct plan_field *field, void *record, const struct json *array)
{
    if (!json_is(array, JSON_ARRAY))
        return false;
    *(void **)plan_member(field, record) = memory_new(array->count * field->record_size + 1);
    *count_of(field, record) = array->count;

    for (size_t i = 0; i < array->count; i++)
        if (!read_fields(field->fields, element_of(field, record, i), array->items[i]))
            return false;
    return true;
}

static bool read_field(const struct plan_field *field, void *record, const struct json *value)
{
    void *member = plan_member(field, record);

    switch (field->type) {
    case PLAN_TEXT:
        *(char **)member = text_copy(json_string(value));
        return json_string(value) != NULL;
    case PLAN_TEXTS:
        return json_to_strings(value, member);
    case PLAN_SWITCH:
        *(bool *)member = text_equal(value->text, "true");
        return json_is(value, JSON_BOOL);
    case PLAN_NUMBER:
        return json_to_int(value, member);
    case PLAN_CHOICE:
        return plan_member_set_name(field, record, json_string(value));
    case PLAN_GROUP:
        return read_fields(field->fields, member, value);
    case PLAN_BITS: /* one that this version does not know is of no use to it */
        for (size_t i = 0; i < value->count; i++)
            plan_member_set_name(field, record, json_string(value->items[i]));
        return json_is(value, JSON_ARRAY);
    case PLAN_RECORDS:
        return read_records(field, record, value);
    }
    abort();
}

static bool read_fields(const struct plan_field *fields, void *record, const struct json *object)
{
    for (const struct plan_field *field = fields; field->key; field++) {
        const struct json *value = json_get(object, field->key);

        if (value && value->type != JSON_NULL && field->effect != PLAN_DERIVED &&
            !read_field(field, record, value))
            return false;
    }
    return json_is(object, JSON_OBJECT);
}

/* The members that the layout is made from. */
static bool has_paths(const struct plan *plan)
{
    bool has_all = plan->sandbox && plan->guest_home && (plan->workspace || !plan->volume_count);

    for (size_t i = 0; i < plan->volume_count; i++)
        has_all &= plan->volumes[i].path != NULL;
    for (size_t i = 0; i < plan->view.mount_count; i++)
        has_all &= plan->view.mounts[i].path != NULL;
    return has_all;
}

bool plan_from_json(struct plan *plan, const struct json *json, struct error *error)
{
    if (!read_fields(plan_fields, plan, json) || !has_paths(plan))
        return error_set(error, ERROR_INVALID, "the plan is malformed");
    plan_lay_out_mounts(plan);
    return true;
}

bool plan_network_from_json(struct plan *plan, const struct json *json, struct error *error)
{
    return read_fields(plan_network_fields, &plan->network, json) ||
           error_set(error, ERROR_INVALID, "the network's plan is malformed");
}

static bool same_fields(const struct plan_field *fields, const void *a, const void *b);

static bool same_field(const struct plan_field *field, const void *a, const void *b)
{
    const void *left = plan_member(field, a), *right = plan_member(field, b);

    if (field->effect == PLAN_HARMLESS || field->effect == PLAN_DERIVED)
        return true;

    switch (field->type) {
    case PLAN_TEXT:
        return text_equal(*(char *const *)left, *(char *const *)right);
    case PLAN_TEXTS:
        return strlist_equal(left, right);
    case PLAN_SWITCH:
        return *(const bool *)left == *(const bool *)right;
    case PLAN_NUMBER:
        return *(const int64_t *)left == *(const int64_t *)right;
    case PLAN_CHOICE:
    case PLAN_BITS:
        return *(const unsigned *)left == *(const unsigned *)right;
    case PLAN_GROUP:
        return same_fields(field->fields, left, right);
    case PLAN_RECORDS:
        if (*count_of(field, a) != *count_of(field, b))
            return false;
        for (size_t i = 0; i < *count_of(field, a); i++)
            if (!same_fields(field->fields, element_of(field, a, i), element_of(field, b, i)))
                return false;
        return true;
    }
    abort();
}

static bool same_fields(const struct plan_field *fields, const void *a, const void *b)
{
    for (const struct plan_field *field = fields; field->key; field++)
        if (!same_field(field, a, b))
            return false;
    return true;
}

void plan_compare(const struct plan *a, const struct plan *b, struct strlist *changes)
{
    for (const struct plan_field *field = plan_fields; field->key; field++)
        if (!same_field(field, a, b))
            strlist_add_unique(changes, field->word ? field->word : field->key);
}

static void replace_live(const struct plan_field *fields, struct json *object, const void *wanted)
{
    for (const struct plan_field *field = fields; field->key; field++) {
        if (field->effect == PLAN_LIVE)
            json_set(object, field->key, write_field(field, wanted));
        else if (field->type == PLAN_GROUP)
            replace_live(field->fields, json_get(object, field->key), plan_member(field, wanted));
    }
}

void plan_merge_live(struct plan *plan, const struct plan *started, const struct plan *wanted)
{
    AUTO_JSON struct json *json = plan_to_json(started);

    replace_live(plan_fields, json, wanted);
    read_fields(plan_fields, plan, json);
    plan_lay_out_mounts(plan);
}

bool plan_can(const struct plan *plan, enum ability ability)
{
    return (plan->runtime.abilities & ability) != 0;
}

bool plan_has_bridge(const struct plan *plan)
{
    return plan->bridge.ssh_agent || plan->bridge.mcp.count > 0;
}
