#include "daemon/server/schema.h"

#include "common/text.h"
#include "daemon/server/dispatch.h"
#include "proto/setting.h"

static const struct field success_fields[] = {
    {"ok", FIELD_BOOL, true, "True."},
    {"warnings", FIELD_STRINGS, false, "For a request that did not ask for progress."},
    {0},
};

static const struct field failure_fields[] = {
    {"ok", FIELD_BOOL, true, "False."},
    {"error", FIELD_STRING, true, "The thing, the cause and the next step, for a person."},
    {"code", FIELD_STRING, true, "The kind of failure, for a program."},
    {"question", FIELD_STRING, false, "With the code confirm: the word to send in `confirm`."},
    {0},
};

static const struct field progress_fields[] = {
    {"progress", FIELD_STRING, true, "step, detail, note, warning or envelope."},
    {"text", FIELD_STRING, false, "What to show."},
    {"envelope", FIELD_OBJECT, false, "What a boot is about to trust, as rows of text."},
    {0},
};

static const struct field event_fields[] = {
    {"event", FIELD_STRING, true, "What happened."},
    {"sandbox", FIELD_STRING, true, "To which sandbox."},
    {"time", FIELD_INT, true, "When, in milliseconds since the epoch."},
    {0},
};

static struct json *add_object(struct json *parent, const char *key)
{
    return json_set(parent, key, json_new(JSON_OBJECT));
}

static void set_words(struct json *schema, const char *key, const char *words)
{
    AUTO_STRLIST struct strlist list = {0};
    strlist_split(&list, words, " ");
    json_set(schema, key, json_new_strings(&list));
}

static struct json *define(struct json *definitions, const char *name, const char *summary,
                           const struct field *fields)
{
    struct json *definition = add_object(definitions, name);
    json_set_string(definition, "description", summary);
    json_set_string(definition, "type", "object");
    field_add_to_schema(fields, definition);
    return definition;
}

static void refer(struct json *schema, const char *name)
{
    AUTO_FREE char *pointer = text_printf("#/$defs/%s", name);
    json_set_string(schema, "$ref", pointer);
}

static void describe_setting(const struct setting *setting, struct json *schema)
{
    static const char *const types[] = {
        [SETTING_TEXT] = "string",           [SETTING_PATH] = "string",
        [SETTING_NUMBER] = "integer string", [SETTING_SWITCH] = "boolean string",
        [SETTING_CHOICE] = "string",         [SETTING_LIST] = "array string integer",
    };
    json_set_string(schema, "description", setting->summary);
    set_words(schema, "type", types[setting->type]);
    if (setting->type == SETTING_NUMBER) {
        json_set_int(schema, "minimum", setting->min);
        json_set_int(schema, "maximum", setting->max);
    }
    if (setting->type == SETTING_CHOICE) {
        struct json *choices = json_set(schema, "enum", json_new(JSON_ARRAY));
        for (const char *const *choice = setting->choices; *choice; choice++)
            json_push(choices, json_new_string(*choice));
    }
}

static void define_common(struct json *definitions)
{
    struct json *common =
        define(definitions, "common", "What any request may hold.", request_fields);
    struct json *members = json_get(common, "properties");
    struct json *id = add_object(members, "id");
    json_set_string(id, "description", "Echoed on each line for this request, which may overtake.");
    set_words(id, "type", "string number");

    struct json *options = json_get(members, "options");
    struct json *settings = add_object(options, "properties");
    for (size_t i = 0; i < SETTING_COUNT; i++)
        describe_setting(&setting_table[i], add_object(settings, setting_table[i].key));
    json_set_bool(options, "additionalProperties", false);
}

static void define_op(struct json *definitions, const struct op *op, struct json *requests)
{
    static const struct field agent_fields[] = {
        {"agent", FIELD_STRING, true, "A profile's name or alias."},
        {0},
    };
    AUTO_FREE char *request_name = text_printf("request.%s", op->name);
    struct json *request = define(definitions, request_name, op->summary, NULL);
    refer(request, "common");
    json_set_string(add_object(add_object(request, "properties"), "op"), "const", op->name);
    field_add_to_schema(op->traits & OP_NEEDS_AGENT ? agent_fields : NULL, request);
    field_add_to_schema(op->fields, request);
    json_set_bool(request, "unevaluatedProperties", false);
    refer(json_push(requests, json_new(JSON_OBJECT)), request_name);

    AUTO_FREE char *reply_name = text_printf("reply.%s", op->name);
    refer(define(definitions, reply_name, NULL, op->returns), "success");
}

struct json *schema_new(void)
{
    struct json *schema = json_new(JSON_OBJECT);
    json_set_string(schema, "$schema", "https://json-schema.org/draft/2020-12/schema");
    json_set_string(schema, "title", "A request to brigd");
    struct json *requests = json_set(schema, "oneOf", json_new(JSON_ARRAY));
    struct json *definitions = add_object(schema, "$defs");

    define_common(definitions);
    define(definitions, "success", "What any successful reply may hold.", success_fields);
    define(definitions, "failure", "The reply to a request that failed.", failure_fields);
    define(definitions, "progress", "A line before a reply.", progress_fields);
    define(definitions, "event", "A line after the reply to `events`.", event_fields);
    const struct op *op;
    for (size_t i = 0; (op = op_at(i)); i++)
        define_op(definitions, op, requests);
    return schema;
}
