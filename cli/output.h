/* What brig prints. All text is made printable here, so no name can drive the terminal. */
#pragma once

#include "common/json.h"

#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_CYAN,
};

/* Newlines and tabs pass; use text_printable on a name that must stay on one line. The style is
 * dropped unless the stream is a terminal and NO_COLOR is unset. */
void output_print(FILE *stream, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);

/* Whether the stream is a terminal that understands escape sequences. */
bool output_is_terminal(FILE *stream);

/* The columns of stdout's terminal, or INT_MAX when it has none. */
int output_width(void);

/* Prints a line's last column on stdout, which is at column `indent` already. On a terminal it is
 * folded between words to fit, and further lines start at `indent` too. */
void output_column(int indent, const char *text);

/* A new string such as "2027-01-02 09:41:07", in the user's time zone. */
char *output_local_time(int64_t wall_ms);

/* Indented, on stdout. */
void output_json(const struct json *json);
