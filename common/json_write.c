/* yajl's generator copies invalid UTF-8 through and cannot write a lone surrogate. */
#include "common/json.h"
#include "common/text.h"

#include <string.h>

enum {
    COMPACT = -1
};

static void write_escape(unsigned char byte, struct buffer *out)
{
    static const char named[] = "\"\\\n\r\t";
    const char *found = byte ? strchr(named, byte) : NULL;
    if (found)
        buffer_printf(out, "\\%c", "\"\\nrt"[found - named]);
    else
        buffer_printf(out, byte < 0x80 ? "\\u%04x" : "\\udc%02x", byte);
}

static void write_string(const char *text, size_t length, struct buffer *out)
{
    size_t copied = 0;
    buffer_add_char(out, '"');
    for (size_t at = 0; at < length;) {
        unsigned char byte = (unsigned char)text[at];
        size_t plain = byte >= 0x80 ? text_utf8_length(text + at, length - at)
                                    : byte >= 0x20 && byte != 0x7f && byte != '"' && byte != '\\';
        /* U+0080 to U+009F are controls too, and a terminal may obey them in --json output. */
        bool is_control = plain == 2 && byte == 0xc2 && (unsigned char)text[at + 1] < 0xa0;
        if (plain > 0 && !is_control) {
            at += plain;
            continue;
        }
        buffer_add(out, text + copied, at - copied);
        if (is_control)
            buffer_printf(out, "\\u%04x", (unsigned char)text[++at]);
        else
            write_escape(byte, out);
        copied = ++at;
    }
    buffer_add(out, text + copied, length - copied);
    buffer_add_char(out, '"');
}

static void write_break(int depth, struct buffer *out)
{
    if (depth != COMPACT)
        buffer_printf(out, "\n%*s", 2 * depth, "");
}

static void write_value(const struct json *json, int depth, struct buffer *out)
{
    if (!json || json->type == JSON_NULL) {
        buffer_add_text(out, "null");
        return;
    }
    if (json->type == JSON_STRING) {
        write_string(json->text, json->length, out);
        return;
    }
    if (json->type == JSON_BOOL || json->type == JSON_NUMBER) {
        buffer_add(out, json->text, json->length);
        return;
    }

    bool is_object = json->type == JSON_OBJECT;
    int inner = depth == COMPACT ? COMPACT : depth + 1;
    buffer_add_char(out, is_object ? '{' : '[');
    for (size_t i = 0; i < json->count; i++) {
        if (i > 0)
            buffer_add_char(out, ',');
        write_break(inner, out);
        if (is_object) {
            write_string(json->items[i]->key, strlen(json->items[i]->key), out);
            buffer_add_text(out, depth == COMPACT ? ":" : ": ");
        }
        write_value(json->items[i], inner, out);
    }
    if (json->count > 0)
        write_break(depth, out);
    buffer_add_char(out, is_object ? '}' : ']');
}

void json_write(const struct json *json, struct buffer *out)
{
    write_value(json, COMPACT, out);
}

void json_write_line(const struct json *json, struct buffer *out)
{
    write_value(json, COMPACT, out);
    buffer_add_char(out, '\n');
}

void json_write_pretty(const struct json *json, struct buffer *out)
{
    write_value(json, 0, out);
    buffer_add_char(out, '\n');
}
