/* A form, described for editors and for people. */
#include "common/text.h"
#include "daemon/lib/form.h"

enum {
    KEY_COLUMN_WIDTH = 22
};

static struct json *new_typed(const char *types)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, types, " ");
    struct json *schema = json_new(JSON_OBJECT);
    json_set(schema, "type", names.count == 1 ? json_new_string(types) : json_new_strings(&names));
    return schema;
}

static struct json *new_list_of(struct json *items)
{
    struct json *schema = new_typed("array");
    json_set(schema, "items", items);
    json_set_int(schema, "maxItems", FORM_LIST_MAX);
    return schema;
}

static struct json *new_either(struct json *one, struct json *other)
{
    struct json *schema = json_new(JSON_OBJECT);
    struct json *choices = json_set(schema, "anyOf", json_new(JSON_ARRAY));
    json_push(choices, one);
    json_push(choices, other);
    return schema;
}

static struct json *records_schema(const struct form *form)
{
    struct json *record = form_schema(form);
    if (form->shorthand)
        record = new_either(new_typed("string"), record);
    if (form->may_stand_alone)
        return new_either(json_copy(record), new_list_of(record));
    return new_list_of(record);
}

static struct json *choice_schema(const struct form_field *field)
{
    AUTO_STRLIST struct strlist choices = {0};
    strlist_add_array(&choices, field->choices);
    struct json *schema = json_new(JSON_OBJECT);
    json_set(schema, "enum", json_new_strings(&choices));
    return schema;
}

static struct json *number_schema(const struct form_field *field)
{
    struct json *schema = new_typed("integer");
    json_set_int(schema, "minimum", field->min);
    json_set_int(schema, "maximum", field->max);
    return schema;
}

static struct json *field_schema(const struct form_field *field)
{
    /* Free text is where people write a bare number or boolean. */
    const char *text = field->may_be_empty ? "string number boolean" : "string";
    switch (field->type) {
    case FORM_TEXTS:
        return new_list_of(new_typed(text));
    case FORM_SWITCH:
        return new_typed("boolean");
    case FORM_NUMBER:
        return number_schema(field);
    case FORM_MODE:
        return new_typed("string integer");
    case FORM_CHOICE:
    case FORM_WORD:
        return choice_schema(field);
    case FORM_TREE:
        return new_typed("string object");
    case FORM_ANY:
        return json_new(JSON_OBJECT);
    case FORM_RECORDS:
        return records_schema(field->form);
    default:
        return new_typed(text);
    }
}

struct json *form_schema(const struct form *form)
{
    struct json *schema = new_typed("object");
    struct json *properties = json_set(schema, "properties", json_new(JSON_OBJECT));
    struct json *required = json_set(schema, "required", json_new(JSON_ARRAY));
    json_set_bool(schema, "additionalProperties", false);

    for (const struct form_field *field = form->fields; field->key; field++) {
        if (field->type == FORM_RETIRED)
            continue;
        json_set_string(json_set(properties, field->key, field_schema(field)), "description",
                        field->summary);
        if (field->required)
            json_push(required, json_new_string(field->key));
    }
    return schema;
}

static void explain_indented(const struct form *form, int indent, struct buffer *out)
{
    for (const struct form_field *field = form->fields; field->key; field++) {
        if (field->type == FORM_RETIRED)
            continue;
        buffer_printf(out, "# %*s%-*s%s%s\n", indent, "", KEY_COLUMN_WIDTH - indent, field->key,
                      field->summary, field->required ? " (required)" : "");
        if (field->type == FORM_RECORDS)
            explain_indented(field->form, indent + 2, out);
    }
}

void form_explain(const struct form *form, struct buffer *out)
{
    explain_indented(form, 0, out);
}
