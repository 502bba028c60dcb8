/* libyaml's own loader keeps duplicate keys, follows cyclic aliases and has no limits, so the tree
 * is built from its events. */
#include "daemon/lib/yaml.h"

#include "common/file.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    ANCHORS_MAX = 256
};

/* Aliases multiply a document, so what they may copy is capped: in bytes, with a cost per value. */
#define ALIAS_COST_MAX (4 * MIB)

struct anchor {
    char *name;
    const struct json *value;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t length;
    struct anchor anchors[ANCHORS_MAX];
    size_t anchor_count;
    size_t alias_cost;
};

bool yaml_fail(const struct json *node, struct error *error, const char *format, ...)
{
    AUTO_BUFFER struct buffer message = {0};
    if (node && node->line)
        buffer_printf(&message, "line %u: ", node->line);

    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    return error_set(error, ERROR_INVALID, "%s", buffer_text(&message));
}

static size_t line_at_offset(const struct reader *reader, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < reader->length; i++)
        line += reader->text[i] == '\n';
    return line;
}

/* A new string: that line of the text, or "" when there is none. */
static char *line_text(const struct reader *reader, size_t line)
{
    const char *start = reader->text;
    const char *end = start + reader->length;
    for (; line > 1 && start < end; start++)
        line -= *start == '\n';
    const char *newline = memchr(start, '\n', end - start);
    return text_slice(start, (newline ? newline : end) - start);
}

/* libyaml's own words for these slips do not lead anyone to the cause. */
static const char *common_slip(const struct reader *reader, size_t line)
{
    AUTO_FREE char *whole = line_text(reader, line);
    const char *text = whole + strspn(whole, " ");
    if (*text == '\t')
        return "a tab cannot indent YAML; use spaces";
    if (text_after(text, "```"))
        return "this is a Markdown fence; delete it and the one that closes it";
    if (text_after(text, "//"))
        return "a comment starts with \"#\", not \"//\"";
    if (text_after(text, NO_BREAK_SPACE) || strstr(text, ":" NO_BREAK_SPACE))
        return "it has a no-break space, as text from a web page may; use a plain one";
    return NULL;
}

static bool fail_syntax(const struct reader *reader, struct error *error)
{
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        abort();
    if (parser->error == YAML_READER_ERROR)
        return error_set(error, ERROR_INVALID, "line %zu: %s; save the file as UTF-8 text",
                         line_at_offset(reader, parser->problem_offset), parser->problem);

    size_t line = parser->problem_mark.line + 1;
    /* Some slips are noticed only a line or two after their own. */
    for (size_t suspect = line; suspect > 0 && suspect + 2 >= line; suspect--) {
        const char *slip = common_slip(reader, suspect);
        if (slip)
            return error_set(error, ERROR_INVALID, "line %zu: %s", suspect, slip);
    }
    if (parser->context && parser->context_mark.line + 1 != line)
        return error_set(error, ERROR_INVALID, "line %zu: %s, %s that starts on line %zu", line,
                         parser->problem, parser->context, parser->context_mark.line + 1);
    return error_set(error, ERROR_INVALID, "line %zu: %s", line, parser->problem);
}

static bool advance(struct reader *reader, struct error *error)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || fail_syntax(reader, error);
}

static unsigned current_line(const struct reader *reader)
{
    return reader->event.start_mark.line + 1;
}

static bool fail_here(const struct reader *reader, enum error_code code, const char *problem,
                      struct error *error)
{
    return error_set(error, code, "line %u: %s", current_line(reader), problem);
}

static bool is_one_of(const char *text, const char *lower, const char *title, const char *upper)
{
    return text_equal(text, lower) || text_equal(text, title) || text_equal(text, upper);
}

/* Steps over a run of digits; NULL when there is none. */
static const char *after_digits(const char *text)
{
    size_t count = strspn(text, "0123456789");
    return count ? text + count : NULL;
}

static bool is_json_number(const char *text)
{
    text += *text == '-';
    text = *text == '0' ? text + 1 : after_digits(text);
    if (text && *text == '.')
        text = after_digits(text + 1);
    if (text && (*text == 'e' || *text == 'E'))
        text = after_digits(text + 1 + (text[1] == '+' || text[1] == '-'));
    return text && !*text;
}

/* NULL, after an error, for a scalar that holds a NUL. */
static const char *scalar_text(const struct reader *reader, struct error *error)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) == reader->event.data.scalar.length)
        return text;
    fail_here(reader, ERROR_INVALID, "text cannot hold a NUL character", error);
    return NULL;
}

static struct json *read_scalar(const struct reader *reader, struct error *error)
{
    const char *text = scalar_text(reader, error);
    if (!text)
        return NULL;

    const char *tag = (const char *)reader->event.data.scalar.tag;
    if (tag && !text_after(tag, "tag:yaml.org,2002:")) {
        fail_here(reader, ERROR_INVALID, "put quotes around text that starts with \"!\"", error);
        return NULL;
    }
    if (reader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE || text_equal(tag, YAML_STR_TAG))
        return json_new_string(text);
    if (!*text || text_equal(text, "~") || is_one_of(text, "null", "Null", "NULL"))
        return json_new(JSON_NULL);
    if (is_one_of(text, "true", "True", "TRUE"))
        return json_new_bool(true);
    if (is_one_of(text, "false", "False", "FALSE"))
        return json_new_bool(false);
    return json_new_scalar(is_json_number(text) ? JSON_NUMBER : JSON_STRING, text, strlen(text));
}

/* Charges for a copy of `value` placed at `depth`; false once that is too large or too deep. */
static bool afford_copy(struct reader *reader, const struct json *value, unsigned depth)
{
    reader->alias_cost += sizeof *value + value->length + (value->key ? strlen(value->key) : 0);
    if (reader->alias_cost > ALIAS_COST_MAX)
        return false;
    if ((value->type == JSON_ARRAY || value->type == JSON_OBJECT) && depth >= JSON_DEPTH_MAX)
        return false;
    for (size_t i = 0; i < value->count; i++) {
        if (!afford_copy(reader, value->items[i], depth + 1))
            return false;
    }
    return true;
}

static struct json *read_alias(struct reader *reader, unsigned depth, struct error *error)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    for (size_t i = reader->anchor_count; i-- > 0;) {
        if (!text_equal(reader->anchors[i].name, name))
            continue;
        if (afford_copy(reader, reader->anchors[i].value, depth))
            return json_copy(reader->anchors[i].value);
        fail_here(reader, ERROR_LIMIT, "aliases make the document too large", error);
        return NULL;
    }
    error_set(error, ERROR_INVALID,
              "line %u: no anchor &%s comes before this; put quotes around text that starts "
              "with \"*\"",
              current_line(reader), name);
    return NULL;
}

static struct json *read_value(struct reader *reader, unsigned depth, struct error *error);

static bool read_elements(struct reader *reader, struct json *array, unsigned depth,
                          struct error *error)
{
    while (advance(reader, error)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct json *element = read_value(reader, depth, error);
        if (!element)
            return false;
        json_push(array, element);
    }
    return false;
}

static bool read_members(struct reader *reader, struct json *object, unsigned depth,
                         struct error *error)
{
    while (advance(reader, error)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            const struct json *twice = json_find_duplicate(object);
            return !twice || yaml_fail(twice, error, "\"%s\" is given twice", twice->key);
        }
        if (reader->event.type != YAML_SCALAR_EVENT)
            return fail_here(reader, ERROR_INVALID, "a key must be text", error);

        unsigned line = current_line(reader);
        AUTO_FREE char *key = text_copy(scalar_text(reader, error));
        if (!key || !advance(reader, error))
            return false;
        struct json *member = read_value(reader, depth, error);
        if (!member)
            return false;
        json_add(object, key, member)->line = line;
    }
    return false;
}

static struct json *read_collection(struct reader *reader, unsigned depth, struct error *error)
{
    if (depth >= JSON_DEPTH_MAX) {
        error_set(error, ERROR_LIMIT, "line %u: nested more than %d levels deep",
                  current_line(reader), JSON_DEPTH_MAX);
        return NULL;
    }
    bool is_object = reader->event.type == YAML_MAPPING_START_EVENT;
    AUTO_JSON struct json *value = json_new(is_object ? JSON_OBJECT : JSON_ARRAY);
    if (!(is_object ? read_members : read_elements)(reader, value, depth + 1, error))
        return NULL;
    return STEAL(value);
}

static const char *anchor_of(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return (const char *)event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return (const char *)event->data.sequence_start.anchor;
    case YAML_MAPPING_START_EVENT:
        return (const char *)event->data.mapping_start.anchor;
    default:
        return NULL;
    }
}

/* Reads the value that starts at the current event, and stops on its last one. */
static struct json *read_value(struct reader *reader, unsigned depth, struct error *error)
{
    unsigned line = current_line(reader);
    AUTO_FREE char *anchor = text_copy(anchor_of(&reader->event));
    AUTO_JSON struct json *value = NULL;
    if (reader->event.type == YAML_SCALAR_EVENT)
        value = read_scalar(reader, error);
    else if (reader->event.type == YAML_ALIAS_EVENT)
        value = read_alias(reader, depth, error);
    else
        value = read_collection(reader, depth, error);
    if (!value)
        return NULL;
    value->line = line;

    /* An anchor counts only once its value is complete, so no alias can make a cycle. */
    if (anchor && reader->anchor_count == ANCHORS_MAX) {
        error_set(error, ERROR_LIMIT, "line %u: more than %d anchors", line, ANCHORS_MAX);
        return NULL;
    }
    if (anchor)
        reader->anchors[reader->anchor_count++] = (struct anchor){STEAL(anchor), value};
    return STEAL(value);
}

/* Empty documents, as a stray "---" makes, are passed over. */
static struct json *read_stream(struct reader *reader, struct error *error)
{
    AUTO_JSON struct json *document = NULL;
    while (advance(reader, error)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return document ? STEAL(document) : json_new(JSON_NULL);
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!advance(reader, error))
            return NULL;
        if (reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.length == 0)
            continue;
        if (document) {
            fail_here(reader, ERROR_INVALID, "a second document starts here; a file holds one",
                      error);
            return NULL;
        }
        document = read_value(reader, 0, error);
        if (!document)
            return NULL;
    }
    return NULL;
}

static bool holds_nul(const struct json *value)
{
    for (size_t i = 0; i < value->count; i++) {
        if (holds_nul(value->items[i]))
            return true;
    }
    return value->type == JSON_STRING && !json_string(value);
}

/* libyaml refuses some good JSON: surrogate pairs, and a tab before the first brace. */
static struct json *retry_as_json(const char *text, size_t length, struct error *yaml_error)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_JSON struct json *document = json_parse(text, length, &ignored);
    if (!document || holds_nul(document))
        return NULL;
    error_clear(yaml_error);
    return STEAL(document);
}

struct json *yaml_parse(const char *text, size_t length, struct error *error)
{
    if (length > YAML_SIZE_MAX) {
        error_set(error, ERROR_LIMIT, "larger than the limit of %zu MiB", YAML_SIZE_MAX / MIB);
        return NULL;
    }
    struct reader reader = {.text = length ? text : "", .length = length};
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.text, length);

    struct json *document = read_stream(&reader, error);
    if (reader.parser.error == YAML_SCANNER_ERROR)
        document = retry_as_json(reader.text, length, error);

    for (size_t i = 0; i < reader.anchor_count; i++)
        free(reader.anchors[i].name);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return document;
}

struct json *yaml_read_file(const char *path, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!file_read(path, YAML_SIZE_MAX, &text, error))
        return NULL;
    struct json *document = yaml_parse(text.data, text.length, error);
    if (!document)
        error_wrap(error, "%s", path);
    return document;
}
