/* Sources: daemon/receipts/receipt.c daemon/receipts/receipt_key.c daemon/lib/stored.c */
/* Libraries: brig_json brig_digest PkgConfig::CRYPTO */
#include "common/text.h"
#include "daemon/receipts/receipt.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

/* Whatever a receipt's details are, its own members are found where they were written. */
static void check_round_trip(const char *text, size_t size)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *details = json_parse(text, size, &error);
    if (!json_is(details, JSON_OBJECT))
        return;
    receipt_fit(details);

    AUTO_BUFFER struct buffer line = {0};
    struct link origin = link_origin();
    struct link link =
        receipt_write(&(struct receipt){0, "exec", text, details}, &origin, NULL, &line);
    buffer_truncate(&line, line.length - 1);

    struct receipt_view view;
    if (!receipt_scan(line.data, line.length, &view) || view.key_id || view.mac)
        abort();
    struct digest digest = digest_of(line.data, view.hashed_length);
    if (!text_equal(digest.hex, link.hash.hex) || !receipt_is_kind(&view, "exec"))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *line = text_slice((const char *)data, size);
    struct receipt_view view;
    if (receipt_scan(line, size, &view) &&
        (view.hashed_length > size || receipt_link(&view).seq < 1))
        abort();
    check_round_trip(line, size);
    return 0;
}
