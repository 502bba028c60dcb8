#include "cli/output.h"

#include "common/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static const char *const style_codes[] = {
    [STYLE_BOLD] = "1",   [STYLE_DIM] = "2",     [STYLE_RED] = "31",
    [STYLE_GREEN] = "32", [STYLE_YELLOW] = "33", [STYLE_CYAN] = "36",
};

bool output_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

static bool has_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return !(no_colour && *no_colour) && output_is_terminal(stream);
}

void output_print(FILE *stream, enum style style, const char *format, ...)
{
    AUTO_BUFFER struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);

    bool is_styled = style != STYLE_PLAIN && has_colour(stream);
    bool ends_line = text.length > 0 && text.data[text.length - 1] == '\n';
    AUTO_BUFFER struct buffer shown = {0};
    if (is_styled)
        buffer_printf(&shown, "\x1b[%sm", style_codes[style]);
    text_add_printable(&shown, text.data, text.length - ends_line, "\n\t");
    buffer_printf(&shown, "%s%s", is_styled ? "\x1b[0m" : "", ends_line ? "\n" : "");
    fputs(shown.data, stream);
}

int output_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : INT_MAX;
}

/* A command in backquotes counts as one word, so that it can be copied. */
static int word_length(const char *text)
{
    int length = 0;
    for (bool is_quoted = false; text[length] && (is_quoted || text[length] != ' '); length++)
        is_quoted ^= text[length] == '`';
    return length;
}

void output_column(int indent, const char *text)
{
    int width = output_width();
    for (int column = indent; *text;) {
        int gap = (int)strspn(text, " "), length = word_length(text + gap);
        if (column > indent && gap + length > width - column) {
            printf("\n%*s", indent, "");
            column = indent;
            text += gap;
            gap = 0;
        }
        output_print(stdout, STYLE_PLAIN, "%.*s", gap + length, text);
        column += gap + length;
        text += gap + length;
    }
    putchar('\n');
}

char *output_local_time(int64_t wall_ms)
{
    char text[sizeof "2000-01-01 00:00:00"];
    struct tm local;
    time_t seconds = (time_t)(wall_ms / 1000);
    bool is_known = localtime_r(&seconds, &local) && strftime(text, sizeof text, "%F %T", &local);
    return text_copy(is_known ? text : "-");
}

void output_json(const struct json *json)
{
    AUTO_BUFFER struct buffer text = {0};
    json_write_pretty(json, &text);
    fputs(text.data, stdout);
}
