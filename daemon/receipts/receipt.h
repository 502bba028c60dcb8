/* One receipt, as a line of the ledger:
 *
 *     {"v":1,"seq":7,"prev":"…","time":…,"kind":"…","sandbox":"…","details":{…},
 *      "key":"…","hash":"…","mac":"…"}
 *
 * `hash` is the SHA-256 of all that precedes `,"hash"`, and `mac` is the HMAC of that hash as it is
 * written. An unsigned receipt has no `key` and no `mac`; the ledger's own have no `sandbox`. The
 * members that verification needs have fixed places, so it parses no JSON. */
#pragma once

#include "common/digest.h"
#include "common/json.h"

#define RECEIPT_MAX (64 * KIB)

/* The kinds that verification acts on. No other source can write a kind with a dot. */
#define RECEIPT_GAP "ledger.gap"
#define RECEIPT_HANDOVER "ledger.handover"
#define RECEIPT_KEY "ledger.key"
#define RECEIPT_ROTATE "ledger.rotate"
#define RECEIPT_STEP "runbook.step"

struct receipt_key;

/* A place in the chain: a receipt's number and hash. */
struct link {
    int64_t seq;
    struct digest hash;
};

/* What comes before the first receipt. */
struct link link_origin(void);

/* Whether `text`, which may be NULL, is written as a hash is. */
bool receipt_is_hash(const char *text);

/* All of it is borrowed. */
struct receipt {
    int64_t time_ms;
    const char *kind;
    const char *sandbox;        /* may be NULL */
    const struct json *details; /* an object; may be NULL */
};

/* Appends the receipt that follows `previous`, with its newline. `key` may be NULL. */
struct link receipt_write(const struct receipt *receipt, const struct link *previous,
                          struct receipt_key *key, struct buffer *out);

/* Cuts the longest arrays in `details` until it fits, and adds "omitted", the count of lost values.
 */
void receipt_fit(struct json *details);

/* Where a line's members lie. The digests and the key's id are not NUL-terminated. */
struct receipt_view {
    int64_t seq;
    const char *prev, *hash;
    const char *key_id, *mac; /* NULL when absent */
    const char *kind;         /* up to its closing quote */
    size_t hashed_length;
};

/* `line` has no newline, and is NUL-terminated. False unless it has a receipt's form. */
bool receipt_scan(const char *line, size_t length, struct receipt_view *view);

bool receipt_is_kind(const struct receipt_view *view, const char *kind);
struct link receipt_link(const struct receipt_view *view);
