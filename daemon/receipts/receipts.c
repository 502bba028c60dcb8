#include "daemon/receipts/receipts.h"

#include "common/clock.h"
#include "common/text.h"
#include "daemon/lib/journal.h"
#include "daemon/plan/mounts.h"
#include "daemon/receipts/journal_watcher.h"

#include <stdlib.h>
#include <string.h>

struct receipts {
    struct ledger *ledger;
    struct journal_importer *importer;
    struct journal_watcher *watcher;
};

struct receipts *receipts_new(const char *state_dir, const struct events *events,
                              struct error *error)
{
    struct receipts *receipts = memory_new(sizeof *receipts);
    receipts->ledger = ledger_new(state_dir, LEDGER_LIMITS);
    receipts->importer = journal_importer_new(state_dir, receipts->ledger, events);

    AUTO_FREE char *journals = journal_dir(state_dir);
    receipts->watcher = journal_watcher_new(journals, receipts->importer, error);
    if (receipts->watcher)
        return receipts;
    receipts_free(receipts);
    return NULL;
}

void receipts_free(struct receipts *receipts)
{
    if (!receipts)
        return;
    journal_watcher_free(receipts->watcher);
    journal_importer_settle(receipts->importer, NULL);
    journal_importer_free(receipts->importer);
    ledger_free(receipts->ledger);
    free(receipts);
}

struct ledger *receipts_settled_ledger(struct receipts *receipts)
{
    journal_importer_settle(receipts->importer, NULL);
    return receipts->ledger;
}

static bool check_hidden(const struct plan *plan, const char *key_path, struct error *error)
{
    if (!key_path || !plan_find_mount(plan, key_path))
        return true;
    return error_set(error, ERROR_REFUSED,
                     "%s would see the key that signs receipts, %s; move it elsewhere and name it "
                     "in BRIG_RECEIPT_KEY_FILE",
                     plan->sandbox, key_path);
}

bool receipts_check_plan(struct receipts *receipts, const struct plan *plan, const char *named_key,
                         const struct progress *progress, struct error *error)
{
    if (!check_hidden(plan, named_key, error))
        return false;

    AUTO_ERROR struct error unsigned_why = {0};
    if (!ledger_check_key(receipts->ledger, named_key, &unsigned_why))
        progress_say(progress, PROGRESS_WARNING, "%s", unsigned_why.message);

    AUTO_FREE char *key_path = ledger_key_path(receipts->ledger);
    return check_hidden(plan, key_path, error);
}

void receipts_follow_key(struct receipts *receipts, const char *named_key)
{
    AUTO_ERROR struct error told_at_boot = {0};

    if (named_key)
        ledger_check_key(receipts->ledger, named_key, &told_at_boot);
}

void receipts_append(struct receipts *receipts, const struct progress *progress, const char *kind,
                     const char *sandbox, struct json *details)
{
    AUTO_JSON struct json *owned = details;
    if (owned)
        receipt_fit(owned);

    AUTO_ERROR struct error error = {0};
    struct receipt receipt = {clock_wall_ms(), kind, sandbox, owned};
    if (!ledger_append(receipts->ledger, &receipt, &error))
        progress_say(progress, PROGRESS_WARNING, "this %s has no receipt: %s", kind, error.message);
}

void receipts_record(struct receipts *receipts, const struct progress *progress, const char *kind,
                     const char *sandbox, struct json *details)
{
    struct journal_importer *importer = receipts->importer;
    journal_importer_settle(importer, sandbox);
    receipts_append(receipts, progress, kind, sandbox, details);

    AUTO_ERROR struct error error = {0};
    if (text_equal(kind, "remove") && !journal_importer_forget(importer, sandbox, &error))
        progress_say(progress, PROGRESS_WARNING, "%s", error.message);
}
