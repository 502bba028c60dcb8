/* Keeps a guest's output from using the user's terminal against the host.
 *
 * Text and ordinary control sequences pass. Of the sequences that carry a string, only those known
 * to be harmless do: so none reads the clipboard or a file, or passes through tmux. A sequence is
 * held until it is whole, and what is let out never joins up into one that would be dropped. */
#pragma once

#include "common/buffer.h"

#include <stdbool.h>

enum terminal_state {
    TERMINAL_TEXT,
    TERMINAL_LEAD,   /* after the byte with which UTF-8 starts a C1 control */
    TERMINAL_ESCAPE, /* after ESC */
    TERMINAL_CSI,
    TERMINAL_STRING,
    TERMINAL_STRING_ESCAPE, /* after ESC in a string */
};

/* A zeroed filter is ready. */
struct terminal_filter {
    enum terminal_state state;
    unsigned continuations; /* the bytes that the present UTF-8 character still lacks */
    char introducer;        /* the character after ESC */
    struct buffer held;     /* the sequence after that */
    bool overflowed;
};

void terminal_filter_clear(struct terminal_filter *filter);

/* Appends to `out` whatever may be shown so far. */
void terminal_filter_add(struct terminal_filter *filter, const char *data, size_t length,
                         struct buffer *out);
