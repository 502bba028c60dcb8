#include "daemon/receipts/receipt.h"

#include "common/text.h"
#include "daemon/receipts/receipt_key.h"

#include <inttypes.h>
#include <string.h>

#define DETAILS_MAX (RECEIPT_MAX - 4 * KIB)

#define SEQ_LABEL "{\"v\":1,\"seq\":"
#define PREV_LABEL ",\"prev\":\""
#define TIME_LABEL "\",\"time\":"
#define KIND_LABEL ",\"kind\":\""
#define KEY_LABEL ",\"key\":\""
#define HASH_LABEL ",\"hash\":\""
#define MAC_LABEL ",\"mac\":\""

enum {
    NUMBER_DIGITS_MAX = 18
};

struct link link_origin(void)
{
    struct link origin = {0};
    memset(origin.hash.hex, '0', DIGEST_HEX_LENGTH);
    return origin;
}

bool receipt_is_hash(const char *text)
{
    return text && strspn(text, "0123456789abcdef") == DIGEST_HEX_LENGTH &&
           !text[DIGEST_HEX_LENGTH];
}

static void add_string(struct buffer *out, const char *name, const char *text)
{
    AUTO_JSON struct json *value = json_new_string(text);
    buffer_printf(out, ",\"%s\":", name);
    json_write(value, out);
}

struct link receipt_write(const struct receipt *receipt, const struct link *previous,
                          struct receipt_key *key, struct buffer *out)
{
    size_t start = out->length;
    struct link link = {.seq = previous->seq + 1};
    buffer_printf(out, SEQ_LABEL "%" PRId64 PREV_LABEL "%s" TIME_LABEL "%" PRId64, link.seq,
                  previous->hash.hex, receipt->time_ms);
    add_string(out, "kind", receipt->kind);
    if (receipt->sandbox)
        add_string(out, "sandbox", receipt->sandbox);

    buffer_add_text(out, ",\"details\":");
    if (receipt->details)
        json_write(receipt->details, out);
    else
        buffer_add_text(out, "{}");
    if (key)
        buffer_printf(out, KEY_LABEL "%s\"", key->id);

    link.hash = digest_of(out->data + start, out->length - start);
    buffer_printf(out, HASH_LABEL "%s\"", link.hash.hex);
    if (key) {
        struct digest mac = receipt_key_sign(key, link.hash.hex);
        buffer_printf(out, MAC_LABEL "%s\"", mac.hex);
    }
    buffer_add_text(out, "}\n");
    return link;
}

static size_t written_length(const struct json *json)
{
    AUTO_BUFFER struct buffer text = {0};
    json_write(json, &text);
    return text.length;
}

/* The list that takes the most room, or failing that the innermost object on the way to it. */
static struct json *find_bulk(struct json *object)
{
    struct json *largest = NULL;
    size_t largest_length = 0;
    for (size_t i = 0; i < object->count; i++) {
        size_t length = written_length(object->items[i]);
        if (length > largest_length) {
            largest = object->items[i];
            largest_length = length;
        }
    }
    if (!largest || largest->count == 0)
        return object;
    return json_is(largest, JSON_ARRAY) ? largest : find_bulk(largest);
}

void receipt_fit(struct json *details)
{
    int64_t omitted = 0;
    while (written_length(details) > DETAILS_MAX) {
        struct json *bulk = find_bulk(details);
        for (size_t kept = bulk->count / 2; bulk->count > kept; omitted++)
            json_free(bulk->items[--bulk->count]);
    }
    if (omitted > 0)
        json_set_int(details, "omitted", omitted);
}

/* The part of a line that has not been read yet, from either end. */
struct span {
    const char *start, *end;
};

static bool take_text(struct span *span, const char *text)
{
    size_t length = strlen(text);
    if ((size_t)(span->end - span->start) < length || memcmp(span->start, text, length) != 0)
        return false;
    span->start += length;
    return true;
}

static bool take_number(struct span *span, int64_t *number)
{
    const char *first = span->start;
    *number = 0;
    while (span->start < span->end && span->start - first < NUMBER_DIGITS_MAX &&
           *span->start >= '0' && *span->start <= '9')
        *number = *number * 10 + (*span->start++ - '0');
    return span->start > first;
}

/* Takes a member with a string of `width` bytes from the end, and gives that string. */
static const char *take_last(struct span *span, const char *label, size_t width)
{
    size_t label_length = strlen(label), length = label_length + width + 1;
    if ((size_t)(span->end - span->start) < length || span->end[-1] != '"' ||
        memcmp(span->end - length, label, label_length) != 0)
        return NULL;
    span->end -= length;
    return span->end + label_length;
}

bool receipt_scan(const char *line, size_t length, struct receipt_view *view)
{
    if (length == 0 || line[length - 1] != '}')
        return false;
    struct span span = {line, line + length - 1};
    view->mac = take_last(&span, MAC_LABEL, DIGEST_HEX_LENGTH);
    view->hash = take_last(&span, HASH_LABEL, DIGEST_HEX_LENGTH);
    view->hashed_length = (size_t)(span.end - line);
    view->key_id = take_last(&span, KEY_LABEL, RECEIPT_KEY_ID_LENGTH);

    if (!view->hash || !take_text(&span, SEQ_LABEL) || !take_number(&span, &view->seq) ||
        !take_text(&span, PREV_LABEL) || span.end - span.start < DIGEST_HEX_LENGTH)
        return false;
    view->prev = span.start;
    span.start += DIGEST_HEX_LENGTH;

    int64_t time_ms;
    if (!take_text(&span, TIME_LABEL) || !take_number(&span, &time_ms) ||
        !take_text(&span, KIND_LABEL))
        return false;
    view->kind = span.start;
    return view->seq > 0;
}

bool receipt_is_kind(const struct receipt_view *view, const char *kind)
{
    const char *rest = text_after(view->kind, kind);
    return rest && *rest == '"';
}

struct link receipt_link(const struct receipt_view *view)
{
    struct link link = {.seq = view->seq};
    memcpy(link.hash.hex, view->hash, DIGEST_HEX_LENGTH);
    return link;
}
