/* The one module that includes yajl. Its own tree builder has no depth limit and cuts strings at
 * NUL, so the tree is built here from the callbacks. */
#include "common/json.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

struct builder {
    struct json *root;
    struct json *open[JSON_DEPTH_MAX];
    size_t depth;
    struct json *key; /* of the member whose value comes next */
    struct error *error;
    bool refused;
};

static int attach(struct builder *builder, struct json *value)
{
    if (builder->depth == 0) {
        builder->root = value;
        return true;
    }
    json_push(builder->open[builder->depth - 1], value);
    if (builder->key) {
        value->key = STEAL(builder->key->text);
        free(STEAL(builder->key));
    }
    return true;
}

/* yajl decodes \udc80 to \udcff as ED B2 80 to ED B3 BF; each stands for one raw byte. */
static struct json *new_string(const unsigned char *text, size_t length)
{
    struct json *string = json_new_scalar(JSON_STRING, (const char *)text, length);
    if (!memchr(string->text, 0xed, length))
        return string;
    string->length = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned byte = text[i];
        if (byte == 0xed && i + 2 < length && (text[i + 1] & 0xfe) == 0xb2) {
            byte = (text[i + 1] & 0x3U) << 6 | (text[i + 2] & 0x3fU);
            i += 2;
        }
        string->text[string->length++] = (char)byte;
    }
    memory_wipe(string->text + string->length, length - string->length);
    return string;
}

static int on_null(void *context)
{
    return attach(context, json_new(JSON_NULL));
}

static int on_boolean(void *context, int value)
{
    return attach(context, json_new_bool(value));
}

static int on_number(void *context, const char *text, size_t length)
{
    return attach(context, json_new_scalar(JSON_NUMBER, text, length));
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return attach(context, new_string(text, length));
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct builder *builder = context;
    builder->key = new_string(text, length);
    if (json_string(builder->key))
        return true;
    builder->refused = true;
    return error_set(builder->error, ERROR_INVALID, "a key holds a NUL character");
}

static int open_container(struct builder *builder, enum json_type type)
{
    if (builder->depth == JSON_DEPTH_MAX) {
        builder->refused = true;
        return error_set(builder->error, ERROR_LIMIT, "the JSON is nested more than %d levels deep",
                         JSON_DEPTH_MAX);
    }
    struct json *container = json_new(type);
    attach(builder, container);
    builder->open[builder->depth++] = container;
    return true;
}

static int on_object(void *context)
{
    return open_container(context, JSON_OBJECT);
}

static int on_array(void *context)
{
    return open_container(context, JSON_ARRAY);
}

static int on_close(void *context)
{
    struct builder *builder = context;
    const struct json *duplicate = json_find_duplicate(builder->open[--builder->depth]);
    if (!duplicate)
        return true;
    builder->refused = true;
    return error_set(builder->error, ERROR_INVALID, "the key \"%s\" appears twice", duplicate->key);
}

/* The code unit of a \uXXXX escape at `text`, or 0 when there is none. */
static unsigned long escape_at(const char *text, size_t available)
{
    char digits[5] = "";
    if (available < 6 || text[0] != '\\' || text[1] != 'u')
        return 0;
    memcpy(digits, text + 2, 4);
    return strtoul(digits, NULL, 16);
}

/* Refuses what yajl would let through or silently change: invalid UTF-8, half of a surrogate pair
 * that stands for no byte, and a string left open after the value. */
static bool check_encoding(const char *text, size_t length, struct error *error)
{
    bool in_string = false;
    for (size_t at = 0, size = 1; at < length; at += size, size = 1) {
        if (text[at] == '"') {
            in_string = !in_string;
        } else if (text[at] == '\\') {
            unsigned long unit = escape_at(text + at, length - at);
            bool is_pair =
                unit >> 10 == 0x36 && escape_at(text + at + 6, length - at - 6) >> 10 == 0x37;
            if (unit >> 11 == 0x1b && !is_pair && unit >> 7 != 0xdc80 >> 7)
                return error_set(error, ERROR_INVALID, "a lone surrogate at byte %zu", at + 1);
            size = is_pair ? 12 : 2;
        } else if ((unsigned char)text[at] >= 0x80) {
            size = text_utf8_length(text + at, length - at);
            if (size == 0)
                return error_set(error, ERROR_INVALID, "byte %zu is not UTF-8", at + 1);
        }
    }
    return !in_string || error_set(error, ERROR_INVALID, "a string has no closing quote");
}

static void explain(yajl_handle parser, const char *text, size_t offset, struct error *error)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    char *reason = (char *)yajl_get_error(parser, 0, NULL, 0);
    int length = (int)strcspn(reason, "\n");
    if (length > 0 && reason[length - 1] == '.')
        length--;
    error_set(error, ERROR_INVALID, "invalid JSON at line %zu: %.*s", line, length, reason);
    yajl_free_error(parser, (unsigned char *)reason);
}

struct json *json_parse(const char *text, size_t length, struct error *error)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    const size_t mark = strlen(UTF8_MARK);
    if (length >= mark && memcmp(text, UTF8_MARK, mark) == 0) {
        text += mark;
        length -= mark;
    }
    if (!check_encoding(text, length, error)) {
        error_wrap(error, "invalid JSON");
        return NULL;
    }

    struct builder builder = {.error = error};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &builder);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    yajl_status status = yajl_parse(parser, (const unsigned char *)text, length);
    size_t offset = yajl_get_bytes_consumed(parser);
    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    if (status != yajl_status_ok) {
        if (!builder.refused)
            explain(parser, text, offset < length ? offset : length, error);
        json_release(&builder.root);
    }
    json_free(builder.key);
    yajl_free(parser);
    return builder.root;
}
