#include "daemon/receipts/receipts.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/ops/tables.h"
#include "daemon/plan/mounts.h"
#include "daemon/receipts/ledger_segments.h"
#include "daemon/receipts/receipt_key.h"
#include "daemon/receipts/verify.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/selection.h"

#include <string.h>
#include <unistd.h>

enum {
    FOLLOW_INTERVAL_MS = 100
};

struct listing {
    struct call *call;
    struct segment_reader reader;
    char *sandbox_member; /* as a receipt's line has it; NULL for every receipt */
    int64_t skip;         /* matching receipts that are not to be sent */
    int64_t matched;
    int64_t damaged;
};

static void listing_clear(struct listing *listing)
{
    segment_reader_clear(&listing->reader);
    memory_release(&listing->sandbox_member);
}

static bool is_wanted(const struct listing *listing, const struct receipt_view *view)
{
    const char *after_kind = strchr(view->kind, '"');
    return !listing->sandbox_member ||
           (after_kind && text_after(after_kind + 1, listing->sandbox_member));
}

/* Reads as far as the ledger goes now. */
static bool send_receipts(struct listing *listing, struct error *error)
{
    const char *line;
    size_t length;
    enum lines_status status;
    while ((status = segment_reader_next(&listing->reader, &line, &length, error)) == LINES_READY) {
        struct receipt_view view;
        bool is_receipt = receipt_scan(line, length, &view);
        if (is_receipt && (!is_wanted(listing, &view) || listing->matched++ < listing->skip))
            continue;

        AUTO_ERROR struct error damage = {0};
        struct json *receipt = is_receipt ? json_parse(line, length, &damage) : NULL;
        if (!receipt) {
            listing->damaged++;
            continue;
        }
        struct json *message = json_new(JSON_OBJECT);
        json_set(message, "receipt", receipt);
        if (!call_send(listing->call, message))
            return true;
    }
    return status == LINES_END;
}

/* Counts the receipts in a pass of its own, so that no number of them is held in memory. */
static bool skip_to_tail(struct listing *listing, int64_t tail, struct error *error)
{
    struct listing count = *listing;
    count.skip = INT64_MAX;
    bool ok = send_receipts(&count, error);
    segment_reader_clear(&count.reader);
    listing->skip = count.matched - tail;
    return ok;
}

static bool choose_sandbox(struct listing *listing, struct error *error)
{
    if (!listing->call->request->agent)
        return !listing->call->request->name ||
               error_set(error, ERROR_USAGE, "--name needs a profile: brig log AGENT --name NAME");

    AUTO_SANDBOX struct sandbox sandbox = {0};
    if (!selection_make(&sandbox, listing->call, NEEDS_RECORD, error))
        return false;
    listing->sandbox_member = text_printf(",\"sandbox\":\"%s\"", sandbox.name);
    return true;
}

static bool log_receipts(struct call *call, struct error *error)
{
    const struct json *body = call->request->body;
    int64_t tail = json_get_int(body, "tail", 0);
    if (tail < 0)
        return error_set(error, ERROR_USAGE, "tail cannot be negative");

    CLEANUP(listing_clear) struct listing listing = {call};
    if (!choose_sandbox(&listing, error))
        return false;
    listing.reader.dir = ledger_dir(receipts_settled_ledger(call->services->receipts));
    if ((json_get(body, "tail") && !skip_to_tail(&listing, tail, error)) ||
        !send_receipts(&listing, error))
        return false;
    if (listing.damaged > 0)
        progress_say(call->progress, PROGRESS_WARNING,
                     "damaged lines are left out; `brig receipts verify` names them");

    while (json_get_bool(body, "follow") && !call_is_abandoned(call)) {
        clock_sleep_ms(FOLLOW_INTERVAL_MS);
        if (!send_receipts(&listing, error))
            return false;
    }
    json_set_int(call->reply, "receipts", listing.matched);
    return true;
}

/* The key file that the request names, or else the one in use. */
static char *choose_key_file(const struct call *call, struct ledger *ledger, struct error *error)
{
    AUTO_SETTINGS struct settings settings = {0};
    if (!sandbox_settings(call, NULL, &settings, error))
        return NULL;
    const char *named = settings_text(&settings, SETTING_RECEIPT_KEY_FILE);
    return named ? text_copy(named) : ledger_key_path(ledger);
}

static void describe_verification(const struct verification *result, struct json *reply)
{
    json_set_string(reply, "verdict", verdict_name(result->verdict));
    json_set_bool(reply, "intact", result->verdict <= VERDICT_UNVERIFIABLE_SIGNATURE);
    json_set_int(reply, "receipts", result->receipts);
    json_set_int(reply, "signed", result->signed_receipts);
    json_set_int(reply, "unverifiable", result->unverifiable);
    json_set_int(reply, "logs", result->logs);
    json_set_int(reply, "gaps", result->gaps);
    json_set_int(reply, "first", result->first);
    json_set_int(reply, "last", result->head.seq);
    json_set_string(reply, "head", result->receipts > 0 ? result->head.hash.hex : NULL);
    json_set_int(reply, "problemCount", result->problem_count);
    json_set(reply, "problems", json_new_strings(&result->problems));
}

static bool receipts_verify(struct call *call, struct error *error)
{
    const char *witness = json_get_string(call->request->body, "head");
    if (witness && !receipt_is_hash(witness))
        return error_set(
            error, ERROR_USAGE,
            "--head takes the 64 digits that an earlier `brig receipts verify` printed");

    struct ledger *ledger = receipts_settled_ledger(call->services->receipts);
    AUTO_FREE char *key_file = choose_key_file(call, ledger, error);
    struct receipt_key *key = key_file ? receipt_key_load(key_file, error) : NULL;
    if (!key_file || (!key && !error_forgive(error, ERROR_NOT_FOUND)))
        return false;
    json_set_string(call->reply, "keyFile", key_file);
    json_set_string(call->reply, "key", key ? key->id : NULL);

    CLEANUP(verification_clear) struct verification result = {0};
    bool ok = verify_ledger(ledger, key, witness, &result, error);
    receipt_key_free(key);
    if (ok)
        describe_verification(&result, call->reply);
    return ok;
}

static bool sees(const struct record *record, const char *path)
{
    return record->plan ? plan_find_mount(record->plan, path) != NULL
                        : (record->workspace && path_within(path, record->workspace)) ||
                              (record->project && path_within(path, record->project));
}

/* Each boot checks this too, but a running sandbox would see the key at once. */
static bool check_unseen(const struct call *call, const char *path, struct error *error)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory_list(call->services->inventory, NULL, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        if (listing.entries[i].record && sees(listing.entries[i].record, path))
            return error_set(error, ERROR_REFUSED,
                             "%s would see the key in %s; choose another BRIG_RECEIPT_KEY_FILE",
                             listing.entries[i].name, path);
    }
    return true;
}

static bool receipts_keygen(struct call *call, struct error *error)
{
    struct ledger *ledger = receipts_settled_ledger(call->services->receipts);
    AUTO_FREE char *path = choose_key_file(call, ledger, error);
    if (!path || !check_unseen(call, path, error))
        return false;
    if (file_stamp_of(path).inode != 0 && !json_get_bool(call->request->body, "force"))
        return error_set(error, ERROR_EXISTS,
                         "%s exists; --force replaces it, after which what it has signed can no "
                         "longer be checked",
                         path);

    AUTO_FREE char *dir = path_parent(path);
    if (!file_make_dirs(dir, 0700, error))
        return false;
    if (access(dir, W_OK) < 0)
        return error_errno(error, "cannot write a key in %s", dir);

    AUTO_FREE char *id = ledger_change_key(ledger, path, error);
    json_set_string(call->reply, "key", id);
    json_set_string(call->reply, "keyFile", path);
    return id != NULL;
}

static const struct field log_fields[] = {
    {"follow", FIELD_BOOL, false, "Go on sending receipts as they are written."},
    {"tail", FIELD_INT, false, "Start with the last so many."},
    {0},
};

static const struct field verify_fields[] = {
    {"head", FIELD_STRING, false, "The hash of a receipt that must still be there."},
    {0},
};

static const struct field verify_returns[] = {
    {"verdict", FIELD_STRING, true, "Such as SIGNED-OK or DIGEST-MISMATCH."},
    {"intact", FIELD_BOOL, true, "False for either mismatch."},
    {"receipts", FIELD_INT, true, "How many were checked."},
    {"head", FIELD_STRING, false, "The hash of the last."},
    {"problems", FIELD_STRINGS, true, "The first few, as sentences."},
    {0},
};

static const struct field keygen_fields[] = {
    {"force", FIELD_BOOL, false, "Replace a key that exists."},
    {0},
};

const struct op receipt_ops[] = {
    {"log", "Sends each receipt, of one sandbox or of all, as a line.", 0, log_fields, NULL,
     log_receipts},
    {"receipts.verify", "Checks the receipts and their logs.", 0, verify_fields, verify_returns,
     receipts_verify},
    {"receipts.keygen", "Makes the key that signs receipts.", 0, keygen_fields, NULL,
     receipts_keygen},
    {0},
};
