/* Strings. Whatever returns `char *` hands over a new string. */
#pragma once

#include "common/buffer.h"
#include "common/strlist.h"

#include <stdbool.h>
#include <stdint.h>

/* The byte-order mark with which some editors start a file. */
#define UTF8_MARK "\xef\xbb\xbf"

/* NULL is copied as NULL. */
char *text_copy(const char *text);
char *text_slice(const char *text, size_t length);
char *text_printf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Two NULLs are equal. */
bool text_equal(const char *a, const char *b);

/* What follows `prefix` in `text`, or NULL when it does not start so. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* With `to` in place of each `from`, which is not empty. */
char *text_replace(const char *text, const char *from, const char *to);

/* Removes white space at both ends, in place, and returns `text`. */
char *text_trim(char *text);

/* Reads a decimal number that fills `text` and lies in [min, max]. */
bool text_to_int(const char *text, int64_t min, int64_t max, int64_t *value);

/* Reads one of the words for on and off, in any letter case. */
bool text_to_switch(const char *text, bool *value);
#define SWITCH_WORDS "on, off, true, false, yes, no, 1 or 0"

/* The length of the valid UTF-8 sequence at `text`, or 0 when there is none. */
size_t text_utf8_length(const char *text, size_t available);

/* Makes text safe for a terminal: control characters, direction overrides and invalid bytes are
 * spelled as escapes. Characters in `keep`, such as "\n\t", are left alone. */
void text_add_printable(struct buffer *out, const char *text, size_t length, const char *keep);
char *text_printable(const char *text);

/* The first few of the names, safe to print, and how many more there are. */
char *text_sample(const struct strlist *names);

/* One word for a POSIX shell, quoted only if it must be. */
char *text_shell_word(const char *text);

/* A size for people, such as "1.4 GiB". */
char *text_size(uint64_t bytes);

void text_add_hex(struct buffer *out, const void *data, size_t length);
