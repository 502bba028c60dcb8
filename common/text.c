#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

char *text_copy(const char *text)
{
    return text ? text_slice(text, strlen(text)) : NULL;
}

char *text_slice(const char *text, size_t length)
{
    char *copy = memory_resize(NULL, length + 1, 1);
    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *text_printf(const char *format, ...)
{
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    return buffer_steal(&text);
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *text_replace(const char *text, const char *from, const char *to)
{
    struct buffer out = {0};
    for (const char *found; (found = strstr(text, from)); text = found + strlen(from)) {
        buffer_add(&out, text, (size_t)(found - text));
        buffer_add_text(&out, to);
    }
    buffer_add_text(&out, text);
    return buffer_steal(&out);
}

char *text_trim(char *text)
{
    const char *start = text;
    while (isspace((unsigned char)*start))
        start++;
    size_t length = strlen(start);
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    memmove(text, start, length);
    text[length] = '\0';
    return text;
}

bool text_to_int(const char *text, int64_t min, int64_t max, int64_t *value)
{
    if (!isdigit((unsigned char)text[text[0] == '-']))
        return false;
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno != 0 || *end != '\0' || number < min || number > max)
        return false;
    *value = number;
    return true;
}

/* The sequence's length and code point. Overlong forms and surrogates are not sequences. */
static size_t decode_utf8(const char *text, size_t available, uint32_t *point)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (available == 0)
        return 0;
    *point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;

    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available)
        return 0;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < smallest[length] || *point > 0x10ffff || is_surrogate ? 0 : length;
}

size_t text_utf8_length(const char *text, size_t available)
{
    uint32_t point;
    return decode_utf8(text, available, &point);
}

static bool is_printable(uint32_t point)
{
    bool is_control = point < 0x20 || (point >= 0x7f && point <= 0x9f);
    bool moves_text = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return !is_control && !moves_text;
}

void text_add_printable(struct buffer *out, const char *text, size_t length, const char *keep)
{
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        uint32_t point = 0;
        size_t size = decode_utf8(text + at, length - at, &point);
        bool is_ascii = size == 1 && point != 0;
        if (size > 0 && (is_printable(point) || (is_ascii && keep && strchr(keep, (int)point)))) {
            at += size;
            continue;
        }
        buffer_add(out, text + copied, at - copied);
        if (size > 1)
            buffer_printf(out, "\\u%04" PRIx32, point);
        else if (text[at] == '\n')
            buffer_add_text(out, "\\n");
        else
            buffer_printf(out, "\\x%02x", (unsigned char)text[at]);
        at += size > 0 ? size : 1;
        copied = at;
    }
    if (copied < length)
        buffer_add(out, text + copied, length - copied);
}

char *text_printable(const char *text)
{
    struct buffer out = {0};
    text_add_printable(&out, text, strlen(text), "");
    return buffer_steal(&out);
}

char *text_shell_word(const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+.,/:@%";
    if (*text && text[strspn(text, plain)] == '\0')
        return text_copy(text);

    struct buffer word = {0};
    buffer_add_char(&word, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add_text(&word, "'\\''");
        else
            buffer_add_char(&word, *text);
    }
    buffer_add_char(&word, '\'');
    return buffer_steal(&word);
}

char *text_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    while (size >= 1000 && unit + 1 < ARRAY_COUNT(units)) {
        size /= 1024;
        unit++;
    }
    return text_printf("%.*f %s", unit > 0 && size < 10 ? 1 : 0, size, units[unit]);
}

void text_add_hex(struct buffer *out, const void *data, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *bytes = data;
    char *hex = buffer_reserve(out, 2 * length);
    for (size_t i = 0; i < length; i++) {
        hex[2 * i] = digits[bytes[i] >> 4];
        hex[2 * i + 1] = digits[bytes[i] & 0xf];
    }
    buffer_commit(out, 2 * length);
}

char *text_sample(const struct strlist *names)
{
    const size_t shown_max = 8;
    AUTO_STRLIST struct strlist shown = {0};

    for (size_t i = 0; i < names->count && i < shown_max; i++)
        strlist_take(&shown, text_printable(names->items[i]));
    if (names->count > shown_max)
        strlist_printf(&shown, "and %zu more", names->count - shown_max);
    return strlist_join(&shown, ", ");
}

bool text_to_switch(const char *text, bool *value)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};

    for (size_t i = 0; i < ARRAY_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2 == 1;
            return true;
        }
    }
    return false;
}
