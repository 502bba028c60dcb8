/* Sources: daemon/helpers/mcp_http/event_stream.c */
/* Libraries: brig_bridge */
#include "common/text.h"
#include "daemon/helpers/mcp_http/event_stream.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void on_event(void *context, const char *type, const struct buffer *data)
{
    buffer_printf(context, "%s=%s;", type, data->data);
}

static char *read_split(const char *text, size_t size, size_t split)
{
    struct buffer events = {0};
    struct event_stream stream = {KIB, on_event, &events};

    if (event_stream_feed(&stream, text, split))
        event_stream_feed(&stream, text + split, size - split);
    event_stream_clear(&stream);
    return buffer_steal(&events);
}

/* The events do not depend on how the bytes arrive. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *whole = read_split((const char *)data, size, size);
    AUTO_FREE char *split = read_split((const char *)data, size, size / 2);

    if (!text_equal(whole, split))
        abort();
    return 0;
}
