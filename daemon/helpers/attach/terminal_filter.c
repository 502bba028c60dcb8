#include "daemon/helpers/attach/terminal_filter.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define SEQUENCE_MAX (4 * MIB) /* room for a picture, or for a large selection */
#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

enum {
    BEL = 0x07,
    CAN = 0x18,
    SUB = 0x1a,
    ESC = 0x1b,
    DEL = 0x7f,
    C1_LEAD = 0xc2,
    C1_TO_ASCII = 0x40,
    REPORT_ICON = 20,
    REPORT_TITLE = 21,
};

/* Titles, colours, links, notifications, the pointer's shape and prompt marks. */
static const char *const harmless_commands[] = {
    "0",  "1",  "2",  "4",   "8",   "9",   "10",  "11",  "12",  "17",
    "19", "22", "99", "104", "110", "111", "112", "117", "133",
};

static bool is_c1(unsigned char byte)
{
    return byte >= 0x80 && byte <= 0x9f;
}

static bool is_plain_text(const struct buffer *text)
{
    for (size_t at = 0, length; at < text->length; at += length) {
        const unsigned char *bytes = (const unsigned char *)text->data + at;

        length = text_utf8_length(text->data + at, text->length - at);
        if (length == 0 || bytes[0] < ' ' || bytes[0] == DEL ||
            (bytes[0] == C1_LEAD && is_c1(bytes[1])))
            return false;
    }
    return true;
}

static bool osc_is_allowed(const char *body)
{
    size_t length = strcspn(body, ";");
    const char *clipboard = text_after(body, "52;");

    /* The clipboard may be set. A "?" in place of the data would read it. */
    if (clipboard) {
        clipboard += strspn(clipboard, "cpqs01234567");
        return *clipboard == ';' && clipboard[1 + strspn(clipboard + 1, BASE64)] == '\0';
    }
    /* urxvt hands any other word here to its Perl extensions. */
    if (text_after(body, "777;notify;"))
        return true;
    /* ConEmu runs programs by way of numbered commands under 9; the fourth shows progress. */
    if (text_after(body, "9;") && !text_after(body, "9;4;") && body[2] >= '0' && body[2] <= '9')
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(harmless_commands); i++)
        if (strlen(harmless_commands[i]) == length && !memcmp(harmless_commands[i], body, length))
            return true;
    return false;
}

static bool string_is_allowed(char introducer, const struct buffer *held)
{
    const char *body = buffer_text(held);

    if (!is_plain_text(held))
        return false;
    if (introducer == ']')
        return osc_is_allowed(body);
    return introducer == 'P' && body[strspn(body, "0123456789;")] == 'q'; /* a sixel picture */
}

/* Reporting a title would type the guest's own text into the user's shell, "media copy" sends the
 * output to a printing command, and checksums of single cells would read the host's screen. */
static bool csi_is_allowed(const char *parameters, char final)
{
    if (final != 't')
        return final != 'i' && !(final == 'y' && strchr(parameters, '*'));
    for (const char *next = parameters; next; next = strchr(next, ';')) {
        next += *next == ';';

        long operation = strtol(next, NULL, 10);
        if (operation == REPORT_ICON || operation == REPORT_TITLE || operation > UINT16_MAX)
            return false;
    }
    return true;
}

static void hold(struct terminal_filter *filter, char byte)
{
    if (filter->held.length < SEQUENCE_MAX)
        buffer_add_char(&filter->held, byte);
    else
        filter->overflowed = true;
}

static void release(struct terminal_filter *filter, bool allowed, const char *ending,
                    struct buffer *out)
{
    if (allowed && !filter->overflowed) {
        buffer_add(out, (char[]){ESC, filter->introducer}, 2);
        buffer_add(out, buffer_text(&filter->held), filter->held.length);
        buffer_add_text(out, ending);
    }
    filter->state = TERMINAL_TEXT;
}

static void on_text(struct terminal_filter *filter, unsigned char byte, struct buffer *out)
{
    bool continues = filter->continuations > 0 && byte >= 0x80 && byte < 0xc0;

    /* After a first byte that UTF-8 can use only for an overlong or invalid form, nothing
     * continues, so a C1 control cannot hide there. */
    filter->continuations = continues      ? filter->continuations - 1
                            : byte > 0xf4  ? 0
                            : byte >= 0xf0 ? 3
                            : byte >= 0xe0 ? 2
                                           : byte > C1_LEAD;
    filter->state = byte == ESC ? TERMINAL_ESCAPE : byte == C1_LEAD ? TERMINAL_LEAD : TERMINAL_TEXT;
    if (filter->state == TERMINAL_TEXT && (continues || !is_c1(byte)))
        buffer_add_char(out, byte);
}

/* A terminal obeys most controls in the middle of a sequence, and then carries on with it. */
static bool interrupts(struct terminal_filter *filter, unsigned char byte, struct buffer *out)
{
    if (byte == ESC || byte == CAN || byte == SUB || byte > DEL)
        on_text(filter, byte, out);
    else if (byte < ' ')
        buffer_add_char(out, byte);
    return byte < ' ' || byte >= DEL;
}

static void on_escape(struct terminal_filter *filter, unsigned char byte, struct buffer *out)
{
    filter->state = TERMINAL_ESCAPE;
    if (interrupts(filter, byte, out))
        return;
    filter->introducer = byte;
    filter->overflowed = false;
    buffer_truncate(&filter->held, 0);
    if (byte == '[')
        filter->state = TERMINAL_CSI;
    else if (strchr("]PX^_", byte))
        filter->state = TERMINAL_STRING;
    else
        release(filter, true, "", out);
}

static void on_lead(struct terminal_filter *filter, unsigned char byte, struct buffer *out)
{
    if (is_c1(byte)) {
        on_escape(filter, byte - C1_TO_ASCII, out);
        return;
    }
    if (byte >= 0x80 && byte < 0xc0)
        buffer_add_char(out, (char)C1_LEAD);
    on_text(filter, byte, out);
}

static void on_csi(struct terminal_filter *filter, unsigned char byte, struct buffer *out)
{
    if (interrupts(filter, byte, out))
        return;
    hold(filter, byte);
    if (byte >= '@')
        release(filter, csi_is_allowed(buffer_text(&filter->held), byte), "", out);
}

static void on_string(struct terminal_filter *filter, unsigned char byte, struct buffer *out)
{
    if (byte == ESC)
        filter->state = TERMINAL_STRING_ESCAPE;
    else if (byte == BEL && filter->introducer == ']')
        release(filter, string_is_allowed(filter->introducer, &filter->held), "\a", out);
    else if (byte == CAN || byte == SUB || byte == '\n')
        on_text(filter, byte, out); /* so a stray introducer hides one line at most */
    else
        hold(filter, byte);
}

static void on_string_escape(struct terminal_filter *filter, unsigned char byte, struct buffer *out)
{
    if (byte == '\\') {
        release(filter, string_is_allowed(filter->introducer, &filter->held), "\033\\", out);
    } else if (byte == ESC && filter->introducer == 'P') {
        /* What is passed through tmux has each ESC doubled. It goes with its wrapper. */
        hold(filter, byte);
        filter->state = TERMINAL_STRING;
    } else {
        on_escape(filter, byte, out);
    }
}

void terminal_filter_add(struct terminal_filter *filter, const char *data, size_t length,
                         struct buffer *out)
{
    static void (*const handlers[])(struct terminal_filter *, unsigned char, struct buffer *) = {
        [TERMINAL_TEXT] = on_text,     [TERMINAL_LEAD] = on_lead,
        [TERMINAL_ESCAPE] = on_escape, [TERMINAL_CSI] = on_csi,
        [TERMINAL_STRING] = on_string, [TERMINAL_STRING_ESCAPE] = on_string_escape,
    };

    for (size_t i = 0; i < length; i++)
        handlers[filter->state](filter, data[i], out);
}

void terminal_filter_clear(struct terminal_filter *filter)
{
    buffer_clear(&filter->held);
    *filter = (struct terminal_filter){0};
}
