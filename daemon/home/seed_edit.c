#include "daemon/home/seed_edit.h"

#include "common/text.h"

#include <string.h>

#define DIR_MARK "{dir}"

enum {
    VALUES_MAX = 200000
};

/* Each value costs the daemon a hundred bytes or so, and the guest chooses how many there are. This
 * also counts the punctuation in strings, which errs on the safe side. */
static bool check_value_count(const struct buffer *text, struct error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < text->length; i++)
        count += text->data[i] == ',' || text->data[i] == '[' || text->data[i] == '{';
    return count <= VALUES_MAX ||
           error_set(error, ERROR_LIMIT, "it has over %d values", VALUES_MAX);
}

/* The object at `key`, which is made if there is none. */
static struct json *enter(struct json *parent, const char *key, struct error *error)
{
    struct json *child = json_get(parent, key);
    if (!child || json_is(child, JSON_NULL))
        return json_set(parent, key, json_new(JSON_OBJECT));
    if (json_is(child, JSON_OBJECT))
        return child;
    error_set(error, ERROR_INVALID, "\"%s\" is not an object", key);
    return NULL;
}

static bool edit_json(const struct strlist *trust_key, const char *dir, const struct buffer *text,
                      struct buffer *edited, struct error *error)
{
    if (!check_value_count(text, error))
        return false;
    bool blank = strspn(buffer_text(text), " \t\r\n") == text->length;
    AUTO_JSON struct json *document =
        blank ? json_new(JSON_OBJECT) : json_parse(text->data, text->length, error);
    if (!document)
        return false;
    if (!json_is(document, JSON_OBJECT))
        return error_set(error, ERROR_INVALID, "it is not a JSON object");

    struct json *outer = enter(document, trust_key->items[0], error);
    struct json *entry = outer ? enter(outer, dir, error) : NULL;
    if (!entry)
        return false;
    if (!json_get_bool(entry, trust_key->items[1])) {
        json_set_bool(entry, trust_key->items[1], true);
        json_write_pretty(document, edited);
    }
    return true;
}

static void fill_in(const char *pattern, const char *dir, struct buffer *out)
{
    AUTO_JSON struct json *quoted = json_new_string(dir);
    for (const char *mark; (mark = strstr(pattern, DIR_MARK)); pattern = mark + strlen(DIR_MARK)) {
        buffer_add(out, pattern, (size_t)(mark - pattern));
        json_write(quoted, out);
    }
    buffer_add_text(out, pattern);
}

static bool is_utf8(const char *text)
{
    for (size_t left = strlen(text), step; left > 0; text += step, left -= step) {
        step = text_utf8_length(text, left);
        if (step == 0)
            return false;
    }
    return true;
}

static bool edit_text(const char *pattern, const char *dir, const struct buffer *text,
                      struct buffer *edited, struct error *error)
{
    /* The escapes that stand for such bytes in JSON would make the agent reject the whole file. */
    if (!is_utf8(dir))
        return error_set(error, ERROR_INVALID, "the directory's name is not UTF-8");

    AUTO_BUFFER struct buffer lines = {0};
    fill_in(pattern, dir, &lines);
    const char *first = lines.data + strspn(lines.data, "\r\n");
    if (memmem(buffer_text(text), text->length, first, strcspn(first, "\r\n")))
        return true;

    buffer_add(edited, buffer_text(text), text->length);
    if (text->length > 0 && text->data[text->length - 1] != '\n')
        buffer_add_char(edited, '\n');
    buffer_add(edited, lines.data, lines.length);
    if (!text_ends_with(lines.data, "\n"))
        buffer_add_char(edited, '\n');
    return true;
}

bool seed_edit_trust(const struct onboarding *onboarding, const char *dir,
                     const struct buffer *text, struct buffer *edited, struct error *error)
{
    if (onboarding->trust_text)
        return edit_text(onboarding->trust_text, dir, text, edited, error);
    return edit_json(&onboarding->trust_key, dir, text, edited, error);
}
