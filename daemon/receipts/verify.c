#include "daemon/receipts/verify.h"

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/receipts/ledger_segments.h"
#include "daemon/receipts/receipt_key.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

enum {
    PROBLEMS_LISTED = 10
};

struct walk {
    struct verification *result;
    struct segment_reader reader;
    struct receipt_key *key;
    const char *witness;   /* NULL once it has been seen */
    struct link written;   /* the last receipt that this daemon knows of */
    int64_t allowed_first; /* where the last rotation said that the ledger begins */
    bool handed_over;      /* the key has signed its own replacement */
    bool after_damage;     /* the line before was no receipt, so the chain cannot be followed */
};

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_OK] = "OK",
        [VERDICT_SIGNED_OK] = "SIGNED-OK",
        [VERDICT_UNVERIFIABLE_SIGNATURE] = "UNVERIFIABLE-SIGNATURE",
        [VERDICT_SIGNATURE_MISMATCH] = "SIGNATURE-MISMATCH",
        [VERDICT_DIGEST_MISMATCH] = "DIGEST-MISMATCH",
    };
    return names[verdict];
}

void verification_clear(struct verification *verification)
{
    strlist_clear(&verification->problems);
}

static void worsen(struct verification *result, enum verdict verdict)
{
    if (verdict > result->verdict)
        result->verdict = verdict;
}

PRINTF_LIKE(3, 4)
static void report(struct walk *walk, enum verdict verdict, const char *format, ...)
{
    worsen(walk->result, verdict);
    if (walk->result->problem_count++ >= PROBLEMS_LISTED)
        return;

    struct buffer sentence = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&sentence, format, args);
    va_end(args);
    strlist_take(&walk->result->problems, buffer_steal(&sentence));
}

static bool same_digest(const char *a, const char *b)
{
    return memcmp(a, b, DIGEST_HEX_LENGTH) == 0;
}

static void report_missing(struct walk *walk, int64_t from, int64_t to)
{
    if (from == to)
        report(walk, VERDICT_DIGEST_MISMATCH, "receipt %" PRId64 " is missing from its place",
               from);
    else
        report(walk, VERDICT_DIGEST_MISMATCH,
               "receipts %" PRId64 " to %" PRId64 " are missing from their place", from, to);
}

static void check_chain(struct walk *walk, const struct receipt_view *view)
{
    const struct link *previous = &walk->result->head;
    if (walk->result->receipts == 0)
        walk->result->first = view->seq;
    if (walk->after_damage || (walk->result->receipts == 0 && view->seq > 1))
        return;

    if (view->seq > previous->seq + 1)
        report_missing(walk, previous->seq + 1, view->seq - 1);
    else if (view->seq <= previous->seq)
        report(walk, VERDICT_DIGEST_MISMATCH, "receipt %" PRId64 " comes after receipt %" PRId64,
               view->seq, previous->seq);
    else if (!same_digest(view->prev, previous->hash.hex))
        report(walk, VERDICT_DIGEST_MISMATCH,
               "receipt %" PRId64 " does not follow from the one before it", view->seq);
}

static bool is_signed_by(const struct receipt_view *view, const struct receipt_key *key)
{
    return key && view->key_id && memcmp(view->key_id, key->id, RECEIPT_KEY_ID_LENGTH) == 0;
}

/* What is wrong with a receipt's signature, or NULL. */
static const char *judge_signature(struct walk *walk, const struct receipt_view *view)
{
    struct receipt_key *key = walk->key;
    if (!view->key_id != !view->mac)
        return "has lost part of its signature";
    if (key && view->seq == key->anchor.seq && !same_digest(view->hash, key->anchor.hash.hex))
        return "is not the one that the key was made after";

    if (is_signed_by(view, key)) {
        struct digest mac = receipt_key_sign(key, view->hash);
        if (!same_digest(mac.hex, view->mac))
            return "has a wrong signature";
        walk->handed_over = receipt_is_kind(view, RECEIPT_HANDOVER);
        walk->result->signed_receipts++;
        worsen(walk->result, VERDICT_SIGNED_OK);
        return NULL;
    }
    if (key && view->seq > key->anchor.seq && !walk->handed_over)
        return view->mac ? "is signed by another key than the one in force"
                         : "is unsigned, although the key was in force";
    if (view->mac || walk->handed_over) {
        walk->result->unverifiable++;
        worsen(walk->result, VERDICT_UNVERIFIABLE_SIGNATURE);
    }
    return NULL;
}

static bool check_log(struct walk *walk, int64_t seq, const char *expected, struct error *error)
{
    AUTO_FREE char *path = segments_path(walk->reader.dir, seq, LEDGER_LOG_SUFFIX);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0 && errno != ENOENT && errno != ELOOP)
        return error_errno(error, "cannot open %s", path);

    struct digest digest = {0};
    if (fd >= 0 && !digest_of_fd(fd, &digest, error))
        return error_wrap(error, "%s", path);
    walk->result->logs++;
    if (!text_equal(digest.hex, expected))
        report(walk, VERDICT_DIGEST_MISMATCH, "the log of receipt %" PRId64 ", %s, %s", seq,
               path_base(path), fd < 0 ? "is missing" : "has been changed");
    return true;
}

/* The few receipts whose details matter here are the only ones to be parsed. */
static bool check_details(struct walk *walk, const struct receipt_view *view, const char *line,
                          size_t length, struct error *error)
{
    bool is_rotation = receipt_is_kind(view, RECEIPT_ROTATE);
    walk->result->gaps += receipt_is_kind(view, RECEIPT_GAP);
    if (!is_rotation && !receipt_is_kind(view, RECEIPT_STEP))
        return true;

    AUTO_ERROR struct error malformed = {0};
    AUTO_JSON struct json *receipt = json_parse(line, length, &malformed);
    const struct json *details = json_get(receipt, "details");
    if (is_rotation)
        walk->allowed_first = json_get_int(details, "first", 1);
    const char *log_digest = json_get_string(json_get(details, "log"), "sha256");
    return !log_digest || check_log(walk, view->seq, log_digest, error);
}

static bool check_line(struct walk *walk, const char *line, size_t length, struct error *error)
{
    struct receipt_view view;
    if (!receipt_scan(line, length, &view)) {
        AUTO_FREE char *path =
            segments_path(walk->reader.dir, walk->reader.segment, LEDGER_SEGMENT_SUFFIX);
        report(walk, VERDICT_DIGEST_MISMATCH, "line %" PRId64 " of %s is not a receipt",
               walk->reader.line_number, path_base(path));
        walk->after_damage = true;
        return true;
    }

    check_chain(walk, &view);
    struct digest digest = digest_of(line, view.hashed_length);
    if (!same_digest(digest.hex, view.hash))
        report(walk, VERDICT_DIGEST_MISMATCH, "receipt %" PRId64 " has been edited", view.seq);

    const char *fault = judge_signature(walk, &view);
    if (fault)
        report(walk, VERDICT_SIGNATURE_MISMATCH, "receipt %" PRId64 " %s", view.seq, fault);
    else if (view.seq == walk->written.seq && !same_digest(view.hash, walk->written.hash.hex) &&
             walk->result->problem_count == 0)
        report(walk, VERDICT_DIGEST_MISMATCH, "receipt %" PRId64 " is not the one that brigd wrote",
               view.seq);
    if (walk->witness && same_digest(view.hash, walk->witness))
        walk->witness = NULL;

    walk->after_damage = false;
    walk->result->head = receipt_link(&view);
    walk->result->receipts++;
    return check_details(walk, &view, line, length, error);
}

static void check_ends(struct walk *walk)
{
    const struct verification *result = walk->result;
    if (result->first > walk->allowed_first)
        report_missing(walk, walk->allowed_first, result->first - 1);

    int64_t last = walk->written.seq;
    if (walk->key && walk->key->anchor.seq > last)
        last = walk->key->anchor.seq;
    if (result->head.seq < last)
        report_missing(walk, result->head.seq + 1, last);
    if (walk->witness)
        report(walk, VERDICT_DIGEST_MISMATCH, "no receipt has the hash %s", walk->witness);
}

bool verify_ledger(struct ledger *ledger, struct receipt_key *key, const char *witness,
                   struct verification *result, struct error *error)
{
    *result = (struct verification){.head = link_origin()};
    struct walk walk = {result, {.dir = ledger_dir(ledger)}, key, witness, .allowed_first = 1};
    if (!ledger_hold(ledger, &walk.written, error))
        return false;

    const char *line;
    size_t length;
    enum lines_status status;
    while ((status = segment_reader_next(&walk.reader, &line, &length, error)) == LINES_READY &&
           check_line(&walk, line, length, error))
        continue;
    ledger_release(ledger);
    segment_reader_clear(&walk.reader);

    if (status != LINES_END)
        return error_wrap(error, "cannot verify the receipts");
    check_ends(&walk);
    return true;
}
