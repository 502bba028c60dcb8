/* The control socket's input, in reads of any size: lines, JSON and a request's members. */
/* Libraries: brig_proto */
/* Sources: common/json_parse.c common/json_write.c proto/field.c proto/line.c proto/request.c */
#include "proto/line.h"
#include "proto/request.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void check_line(const char *line, size_t length)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(request_clear) struct request request;
    request_parse(&request, line, length, &error);
    if (!request.body)
        return;

    AUTO_BUFFER struct buffer text = {0};
    json_write(request.body, &text);
    AUTO_JSON struct json *again = json_parse(text.data, text.length, &error);
    if (!json_equal(again, request.body))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = 512};
    size_t piece = size > 0 ? 1 + data[0] % 64 : 1;
    for (size_t at = 0; at < size; at += piece) {
        buffer_add(&reader.pending, data + at, size - at < piece ? size - at : piece);
        const char *line = NULL;
        size_t length = 0;
        enum line_status status;
        while ((status = line_reader_next(&reader, &line, &length)) != LINE_WAITING)
            if (status == LINE_READY)
                check_line(line, length);
    }
    return 0;
}
