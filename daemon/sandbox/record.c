#include "daemon/sandbox/record.h"

#include "common/path.h"
#include "daemon/lib/stored.h"

#include <stdlib.h>

#define RECORD_FILE "sandbox.json"

static const struct stored_format record_format = {
    .version = 1, .size_max = 16 * MIB, .is_indented = true};

static const struct {
    const char *key;
    size_t offset;
    bool required;
} texts[] = {
    {"agent", offsetof(struct record, agent), true},
    {"name", offsetof(struct record, name), false},
    {"project", offsetof(struct record, project), false},
    {"workspace", offsetof(struct record, workspace), true},
    {"runtime", offsetof(struct record, runtime), true},
    {"program", offsetof(struct record, program), false},
    {"directories", offsetof(struct record, directories), false},
};

static const char **text_of(const struct record *record, size_t row)
{
    return (const char **)((const char *)record + texts[row].offset);
}

static enum record_health read_document(struct record *record, const struct json *document)
{
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++) {
        *text_of(record, i) = json_get_string(document, texts[i].key);
        if (texts[i].required && !*text_of(record, i))
            return RECORD_DAMAGED;
    }
    record->choices = json_get(document, "choices");
    record->is_unsettled = json_get_bool(document, "unsettled");
    return json_is(record->choices, JSON_OBJECT) ? RECORD_SOUND : RECORD_DAMAGED;
}

/* Takes over a document, which may be NULL. */
static struct record *adopt(struct json *document)
{
    struct record *record = memory_new(sizeof *record);
    enum record_health health = read_document(record, document);
    AUTO_ERROR struct error unreadable = {0}; /* a sandbox whose plan is not known restarts */
    AUTO_JSON struct json *plan = json_take(document, "plan");

    if (health != RECORD_SOUND)
        *record = (struct record){.health = health};
    else if (plan && plan_from_json(&record->parsed_plan, plan, &unreadable))
        record->plan = &record->parsed_plan;
    record->document = document;
    record->references = 1;
    return record;
}

const struct record *record_new(const struct record *fields)
{
    struct json *document = stored_new(&record_format);
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
        json_set_string(document, texts[i].key, *text_of(fields, i));
    json_set(document, "choices", json_copy(fields->choices));
    if (fields->plan)
        json_set(document, "plan", plan_to_json(fields->plan));
    if (fields->is_unsettled)
        json_set_bool(document, "unsettled", true);
    return adopt(document);
}

const struct record *record_load(const char *dir)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *path = path_join(dir, RECORD_FILE);
    struct record *record = adopt(stored_read(&record_format, path, &error));
    if (error.code == ERROR_UNSUPPORTED)
        record->health = RECORD_TOO_NEW;
    return record;
}

bool record_save(const struct record *record, const char *dir, struct error *error)
{
    AUTO_FREE char *path = path_join(dir, RECORD_FILE);
    AUTO_JSON struct json *whole = json_copy(record->document);

    if (record->plan)
        json_add(whole, "plan", plan_to_json(record->plan));

    /* No flush delays the boot: a record that a power cut loses reads as damaged, which is safe. */
    return stored_write(&record_format, path, whole, FILE_VOLATILE, error);
}

const struct record *record_retain(const struct record *record)
{
    if (record)
        ((struct record *)record)->references++;
    return record;
}

void record_release(const struct record *record)
{
    struct record *owned = (struct record *)record;
    if (!owned || --owned->references > 0)
        return;
    json_free(owned->document);
    plan_clear(&owned->parsed_plan);
    free(owned);
}

void record_release_variable(const struct record **variable)
{
    record_release(STEAL(*variable));
}
