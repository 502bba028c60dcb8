#include "daemon/receipts/receipts.h"

#include "common/clock.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/image/image.h"
#include "daemon/lib/journal.h"
#include "daemon/receipts/journal_watcher.h"
#include "daemon/sandbox/lifecycle.h"

#include <stdlib.h>
#include <string.h>

struct receipts {
    struct ledger *ledger;
    struct journal_importer *importer;
    struct journal_watcher *watcher;
};

struct receipts *receipts_new(const char *state_dir, struct events *events, struct error *error)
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
    if (!key_path ||
        (!path_within(key_path, plan->workspace) && !view_plan_shows(&plan->view, key_path)))
        return true;
    return error_set(error, ERROR_REFUSED,
                     "%s would see the key that signs receipts, %s; move it elsewhere and name it "
                     "in BRIG_RECEIPT_KEY_FILE",
                     plan->sandbox, key_path);
}

static const char *named_key(const struct target *target)
{
    return settings_text(&target->settings, SETTING_RECEIPT_KEY_FILE);
}

bool receipts_check_plan(const struct target *target, struct error *error)
{
    struct ledger *ledger = target->call->services->receipts->ledger;
    if (!check_hidden(&target->plan, named_key(target), error))
        return false;

    AUTO_ERROR struct error unsigned_why = {0};
    if (!ledger_check_key(ledger, named_key(target), &unsigned_why))
        progress_say(target->call->progress, PROGRESS_WARNING, "%s", unsigned_why.message);
    AUTO_FREE char *key_path = ledger_key_path(ledger);
    return check_hidden(&target->plan, key_path, error);
}

static void append(const struct call *call, const char *kind, const char *sandbox,
                   struct json *details)
{
    AUTO_JSON struct json *owned = details;
    if (owned)
        receipt_fit(owned);

    AUTO_ERROR struct error error = {0};
    struct receipt receipt = {clock_wall_ms(), kind, sandbox, owned};
    if (!ledger_append(call->services->receipts->ledger, &receipt, &error))
        progress_say(call->progress, PROGRESS_WARNING, "this %s has no receipt: %s", kind,
                     error.message);
}

void receipts_record(const struct call *call, const char *kind, const char *sandbox,
                     struct json *details)
{
    struct journal_importer *importer = call->services->receipts->importer;
    journal_importer_settle(importer, sandbox);
    append(call, kind, sandbox, details);

    AUTO_ERROR struct error error = {0};
    if (text_equal(kind, "remove") && !journal_importer_forget(importer, sandbox, &error))
        progress_say(call->progress, PROGRESS_WARNING, "%s", error.message);
}

void receipts_record_boot(const struct target *target, const struct image *image,
                          const struct error *failure)
{
    /* A failure's code and not its message, which may quote what another program printed. */
    struct json *details = json_new(JSON_OBJECT);
    json_set_string(details, "outcome", failure ? error_code_name(failure->code) : "started");
    if (image && image->reference) {
        struct json *entry = json_set(details, "image", json_new(JSON_OBJECT));
        json_set_string(entry, "reference", image->reference);
        json_set_string(entry, "digest", image->digest);
    }
    json_set(details, "plan", plan_to_json(&target->plan));
    receipts_record(target->call, "boot", target->name, details);
}

void receipts_record_exec(const struct target *target, const char *how,
                          const struct command_env *env)
{
    AUTO_ERROR struct error told_at_boot = {0};
    if (named_key(target))
        ledger_check_key(target->call->services->receipts->ledger, named_key(target),
                         &told_at_boot);

    struct json *details = json_new(JSON_OBJECT);
    json_set_string(details, "how", how);
    json_set_string(details, "dir", target->attach_dir);
    if (settings_on(&target->settings, SETTING_DANGER))
        json_set_bool(details, "danger", true);

    struct json *names = json_set(details, "variables", json_new(JSON_ARRAY));
    for (size_t i = 0; i < env->variables.count; i++) {
        const char *variable = env->variables.items[i];
        json_push(names, json_new_scalar(JSON_STRING, variable, strcspn(variable, "=")));
    }
    append(target->call, "exec", target->name, details);
}
