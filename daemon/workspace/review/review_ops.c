#include "daemon/audit/audit.h"
#include "daemon/sandbox/lifecycle.h"
#include "daemon/secret/credentials.h"
#include "daemon/workspace/ops.h"
#include "daemon/workspace/review/commits.h"
#include "daemon/workspace/review/errand.h"
#include "daemon/workspace/review/transfer.h"

#include <fcntl.h>

static bool review_diff(struct call *call, struct error *error)
{
    AUTO_ERRAND struct errand errand = {0};
    if (!errand_open(&errand, call, error) || !errand_open_session(&errand, error) ||
        !errand_choose(&errand, error))
        return false;
    struct json *commits =
        errand_is_whole(&errand) ? commits_list(&errand.session, error) : json_new(JSON_ARRAY);
    if (!commits)
        return false;

    json_set_string(call->reply, "sandbox", errand.target.name);
    json_set_string(call->reply, "project", errand.session.project);
    struct json *changes = json_set(call->reply, "changes", json_new(JSON_ARRAY));
    json_set(call->reply, "commits", commits);
    bool patches = !json_get_bool(call->request->body, "stat");
    for (size_t i = 0; i < errand.chosen_count; i++)
        if (!change_is_origin(errand.chosen[i]))
            json_push(changes, change_to_json(errand.chosen[i], patches));
    return errand_record_shown(&errand, error);
}

/* A store that is locked must not keep the user from their work, but they are told. */
static void list_secrets(const struct target *target, struct strlist *secrets)
{
    AUTO_ERROR struct error error = {0};
    struct call quiet_call = *target->call;
    struct target quiet = *target;
    quiet_call.progress = NULL;
    quiet.call = &quiet_call;
    struct credentials *credentials = credentials_resolve(&quiet, CREDENTIALS_FOR_INFO, &error);
    if (credentials)
        credentials_list_values(credentials, secrets);
    else
        progress_say(target->call->progress, PROGRESS_WARNING,
                     "the files are not searched for credentials: %s", error.message);
    credentials_free(credentials);
}

/* Fills the reply's lists, and the receipt's. Returns how many changes were written. */
static size_t report_applied(const struct errand *errand, const bool *is_done, struct json *files)
{
    struct json *reply = errand->target.call->reply;
    struct json *applied = json_set(reply, "applied", json_new(JSON_ARRAY));
    struct json *refused = json_set(reply, "refused", json_new(JSON_ARRAY));
    for (size_t i = 0; i < errand->chosen_count; i++) {
        const struct change *change = errand->chosen[i];
        bool is_refused = change->refusal != REFUSAL_NONE ||
                          (change->partner && change->partner->refusal != REFUSAL_NONE);
        if (is_done[i])
            json_push(files, json_new_string(change->path));
        if (!change_is_origin(change) && (is_refused || is_done[i]))
            json_push(is_refused ? refused : applied, change_to_json(change, false));
    }
    return files->count;
}

static bool has_secret(const struct errand *errand)
{
    for (size_t i = 0; i < errand->chosen_count; i++)
        if (errand->chosen[i]->refusal == REFUSAL_SECRET)
            return true;
    return false;
}

static bool apply_commits(struct errand *errand, struct json *receipt, struct error *error)
{
    const struct call *call = errand->target.call;
    bool wanted = json_get(call->request->body, "commits")
                      ? json_get_bool(call->request->body, "commits")
                      : errand_is_whole(errand);
    AUTO_JSON struct json *commits = wanted ? commits_list(&errand->session, error) : NULL;
    if (wanted && !commits)
        return false;
    if (!commits || commits->count == 0)
        return true;
    if (has_secret(errand)) {
        progress_say(
            call->progress, PROGRESS_WARNING,
            "the guest's commits stay where they are, since they may hold that credential");
        return true;
    }
    if (!commits_import(&errand->session, commits, error))
        return false;
    json_set_string(receipt, "branch", json_get_string(commits->items[0], "branch"));
    json_set(call->reply, "commits", STEAL(commits));
    return true;
}

static bool review_apply(struct call *call, struct error *error)
{
    AUTO_ERRAND struct errand errand = {0};
    AUTO_STRLIST struct strlist secrets = {0};
    if (!errand_open(&errand, call, error) || !errand_open_session(&errand, error))
        return false;
    list_secrets(&errand.target, &secrets);
    if (!errand_freeze(&errand, error) || !errand_choose(&errand, error) ||
        !errand_refuse_unshown(&errand, error))
        return false;

    AUTO_FREE bool *is_done = memory_new(errand.chosen_count + 1);
    AUTO_JSON struct json *receipt = json_new(JSON_OBJECT);
    bool is_written = transfer_apply(&errand.session, errand.chosen, errand.chosen_count, &secrets,
                                     is_done, error);
    size_t count =
        report_applied(&errand, is_done, json_set(receipt, "files", json_new(JSON_ARRAY)));
    json_set(call->reply, "commits", json_new(JSON_ARRAY));
    if (!is_written)
        error_set(error, error->code,
                  "%s; %zu of %zu files were written and the others are untouched, so apply again "
                  "when that is put right",
                  error->message, count, errand.chosen_count);
    is_written = is_written && apply_commits(&errand, receipt, error);
    if (count > 0 || json_get(receipt, "branch"))
        audit_record(call, "apply", errand.target.name, STEAL(receipt));

    AUTO_FREE char *shown = session_path(&errand.target, REVIEW_SHOWN);
    return is_written && (count < errand.changes.count || file_remove_tree(AT_FDCWD, shown, error));
}

static void record_discard(const struct errand *errand)
{
    struct json *receipt = json_new(JSON_OBJECT);
    struct json *files = json_set(receipt, "files", json_new(JSON_ARRAY));
    for (size_t i = 0; i < errand->chosen_count; i++)
        json_push(files, json_new_string(errand->chosen[i]->path));
    json_set(errand->target.call->reply, "discarded", json_copy(files));
    audit_record(errand->target.call, "discard", errand->target.name, receipt);
}

/* The guest's commits and its other state go too, so the copy is deleted and the next boot makes
 * another. This must work also when the copy cannot be read. */
static bool discard_all(struct errand *errand, struct error *error)
{
    AUTO_ERROR struct error unlisted = {0};
    struct instance_status status;
    if (!errand_open_session(errand, &unlisted) && unlisted.code == ERROR_NOT_FOUND)
        return error_set(error, unlisted.code, "%s", unlisted.message);
    if (unlisted.code == ERROR_NONE)
        errand_choose_all(errand, &unlisted);
    if (!target_status(&errand->target, &status, error))
        return false;
    bool uses_copy = errand->target.plan.view.review && status.running;
    if (uses_copy && status.attached > 0 &&
        !progress_confirm(errand->target.call->progress, "discard", error,
                          "discarding everything stops %s, which has terminals attached",
                          errand->target.name))
        return false;
    session_close(&errand->session);
    return (!uses_copy || lifecycle_stop(&errand->target, error)) &&
           session_remove(&errand->target, error);
}

static bool review_discard(struct call *call, struct error *error)
{
    AUTO_ERRAND struct errand errand = {0};
    if (!errand_open(&errand, call, error))
        return false;
    bool is_discarded =
        errand_is_whole(&errand)
            ? discard_all(&errand, error)
            : errand_open_session(&errand, error) && errand_freeze(&errand, error) &&
                  errand_choose(&errand, error) &&
                  transfer_revert(&errand.session, errand.chosen, errand.chosen_count, error);
    if (is_discarded)
        record_discard(&errand);
    return is_discarded;
}

#define PATHS_FIELD                                                                \
    {                                                                              \
        "paths", FIELD_STRINGS, false, "Only the changes at or below these paths." \
    }
#define COMMITS_FIELD                                                                             \
    {                                                                                             \
        "commits", FIELD_OBJECTS, true, "For each head: ref, object, count, subjects and branch." \
    }

static const struct field diff_fields[] = {
    PATHS_FIELD,
    {"stat", FIELD_BOOL, false, "Leave the hunks out."},
    {0},
};

static const struct field diff_returns[] = {
    {"sandbox", FIELD_STRING, true, "The sandbox's name."},
    {"project", FIELD_STRING, true, "The directory that the paths start at."},
    {"changes", FIELD_OBJECTS, true,
     "Each has path, status, from, old, new, added, removed, hunks, omitted, ids, refusal and "
     "reason."},
    COMMITS_FIELD,
    {0},
};

static const struct field apply_fields[] = {
    PATHS_FIELD,
    {"ids", FIELD_STRINGS, false, "The ids that were shown, in place of the last diff's."},
    {"commits", FIELD_BOOL, false, "Bring the commits over; the default unless there are paths."},
    {0},
};

static const struct field apply_returns[] = {
    {"applied", FIELD_OBJECTS, true, "The changes that were written."},
    {"refused", FIELD_OBJECTS, true, "Those that were not, each with its refusal and reason."},
    COMMITS_FIELD,
    {0},
};

static const struct field discard_fields[] = {PATHS_FIELD, {0}};

static const struct field discard_returns[] = {
    {"discarded", FIELD_STRINGS, true, "The paths whose changes were dropped."},
    {0},
};

const struct op review_ops[] = {
    {"review.diff", "Lists what the guest has changed in its private copy.", OP_NEEDS_AGENT,
     diff_fields, diff_returns, review_diff},
    {"review.apply", "Writes those changes to the project.", OP_NEEDS_AGENT, apply_fields,
     apply_returns, review_apply},
    {"review.discard", "Drops them.", OP_NEEDS_AGENT, discard_fields, discard_returns,
     review_discard},
    {0},
};
