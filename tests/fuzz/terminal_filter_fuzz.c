/* What the terminal filter lets out does not depend on how its input is split, and holds nothing
 * that a second pass would drop. */
/* Sources: daemon/helpers/attach/terminal_filter.c */
/* Libraries: brig_common */
#include "daemon/helpers/attach/terminal_filter.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static struct buffer filter_in_steps(const char *data, size_t size, size_t step)
{
    CLEANUP(terminal_filter_clear) struct terminal_filter filter = {0};
    struct buffer out = {0};

    for (size_t at = 0; at < size; at += step)
        terminal_filter_add(&filter, data + at, size - at < step ? size - at : step, &out);
    return out;
}

static bool are_equal(const struct buffer *a, const struct buffer *b)
{
    return a->length == b->length && memcmp(buffer_text(a), buffer_text(b), a->length) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const forbidden[] = {"\033]52;c;?", "\033Pt", "\033_", "\033[21t",
                                            "\xc2\x9d"};
    AUTO_BUFFER struct buffer whole = filter_in_steps((const char *)data, size, size);
    AUTO_BUFFER struct buffer split = filter_in_steps((const char *)data, size, 1);
    AUTO_BUFFER struct buffer again = filter_in_steps(whole.data, whole.length, whole.length);

    if (!are_equal(&whole, &split) || !are_equal(&whole, &again))
        abort();
    for (size_t i = 0; i < ARRAY_COUNT(forbidden); i++)
        if (memmem(buffer_text(&whole), whole.length, forbidden[i], strlen(forbidden[i])))
            abort();
    return 0;
}
