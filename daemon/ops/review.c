#include "daemon/changes/commits.h"
#include "daemon/changes/transfer.h"
#include "daemon/ops/review_request.h"
#include "daemon/ops/tables.h"
#include "daemon/sandbox/areas.h"
#include "daemon/sandbox/ending.h"

#include <fcntl.h>

static bool review_diff(struct call *call, struct error *error)
{
    AUTO_REVIEW_REQUEST struct review_request asked = {0};
    if (!review_request_open(&asked, call, error) || !review_request_open_review(&asked, error) ||
        !review_request_choose(&asked, error))
        return false;
    struct json *commits =
        review_request_is_whole(&asked) ? commits_list(&asked.review, error) : json_new(JSON_ARRAY);
    if (!commits)
        return false;

    json_set_string(call->reply, "sandbox", asked.sandbox.name);
    json_set_string(call->reply, "project", asked.review.project);
    struct json *changes = json_set(call->reply, "changes", json_new(JSON_ARRAY));
    json_set(call->reply, "commits", commits);
    bool patches = !json_get_bool(call->request->body, "stat");
    for (size_t i = 0; i < asked.chosen_count; i++)
        if (!change_is_origin(asked.chosen[i]))
            json_push(changes, change_to_json(asked.chosen[i], patches));
    return review_request_record_shown(&asked, error);
}

/* A store that is locked must not keep the user from their work, but they are told. */
static void list_secrets(const struct sandbox *sandbox, struct strlist *secrets)
{
    AUTO_ERROR struct error error = {0};
    struct call quiet_call = *sandbox->call;
    struct credential_request quiet = areas_credentials(sandbox);

    quiet_call.progress = NULL;
    quiet.call = &quiet_call;

    AUTO_CREDENTIALS struct credentials *credentials =
        credentials_resolve(&quiet, CREDENTIALS_FOR_INFO, &error);
    if (credentials)
        credentials_list_values(credentials, secrets);
    else
        progress_say(sandbox->call->progress, PROGRESS_WARNING,
                     "the files are not searched for credentials: %s", error.message);
}

/* Fills the reply's lists, and the receipt's. Returns how many changes were written. */
static size_t report_applied(const struct review_request *asked, const bool *is_done,
                             struct json *files)
{
    struct json *reply = asked->sandbox.call->reply;
    struct json *applied = json_set(reply, "applied", json_new(JSON_ARRAY));
    struct json *refused = json_set(reply, "refused", json_new(JSON_ARRAY));
    for (size_t i = 0; i < asked->chosen_count; i++) {
        const struct change *change = asked->chosen[i];
        bool is_refused = change->refusal != REFUSAL_NONE ||
                          (change->partner && change->partner->refusal != REFUSAL_NONE);
        if (is_done[i])
            json_push(files, json_new_string(change->path));
        if (!change_is_origin(change) && (is_refused || is_done[i]))
            json_push(is_refused ? refused : applied, change_to_json(change, false));
    }
    return files->count;
}

static bool has_secret(const struct review_request *asked)
{
    for (size_t i = 0; i < asked->chosen_count; i++)
        if (asked->chosen[i]->refusal == REFUSAL_SECRET)
            return true;
    return false;
}

static bool apply_commits(struct review_request *asked, struct json *receipt, struct error *error)
{
    const struct call *call = asked->sandbox.call;
    bool wanted = json_get(call->request->body, "commits")
                      ? json_get_bool(call->request->body, "commits")
                      : review_request_is_whole(asked);
    AUTO_JSON struct json *commits = wanted ? commits_list(&asked->review, error) : NULL;
    if (wanted && !commits)
        return false;
    if (!commits || commits->count == 0)
        return true;
    if (has_secret(asked)) {
        progress_say(
            call->progress, PROGRESS_WARNING,
            "the guest's commits stay where they are, since they may hold that credential");
        return true;
    }
    if (!commits_import(&asked->review, commits, error))
        return false;
    json_set_string(receipt, "branch", json_get_string(commits->items[0], "branch"));
    json_set(call->reply, "commits", STEAL(commits));
    return true;
}

static bool review_apply(struct call *call, struct error *error)
{
    AUTO_REVIEW_REQUEST struct review_request asked = {0};
    AUTO_STRLIST struct strlist secrets = {0};
    if (!review_request_open(&asked, call, error) || !review_request_open_review(&asked, error))
        return false;
    list_secrets(&asked.sandbox, &secrets);
    if (!live_freeze(&asked.frozen, &asked.sandbox, error) ||
        !review_request_choose(&asked, error) || !review_request_refuse_unshown(&asked, error))
        return false;

    AUTO_FREE bool *is_done = memory_new(asked.chosen_count + 1);
    AUTO_JSON struct json *receipt = json_new(JSON_OBJECT);
    bool is_written =
        transfer_apply(&asked.review, asked.chosen, asked.chosen_count, &secrets, is_done, error);
    size_t count =
        report_applied(&asked, is_done, json_set(receipt, "files", json_new(JSON_ARRAY)));
    json_set(call->reply, "commits", json_new(JSON_ARRAY));
    if (!is_written)
        error_set(error, error->code,
                  "%s; %zu of %zu files were written and the others are untouched, so apply again "
                  "when that is put right",
                  error->message, count, asked.chosen_count);
    is_written = is_written && apply_commits(&asked, receipt, error);
    if (count > 0 || json_get(receipt, "branch"))
        areas_record(&asked.sandbox, "apply", STEAL(receipt));

    AUTO_FREE char *shown = review_path(&asked.place, REVIEW_SHOWN);
    return is_written && (count < asked.changes.count || file_remove_tree(AT_FDCWD, shown, error));
}

static void record_discard(const struct review_request *asked)
{
    struct json *receipt = json_new(JSON_OBJECT);
    struct json *files = json_set(receipt, "files", json_new(JSON_ARRAY));
    for (size_t i = 0; i < asked->chosen_count; i++)
        json_push(files, json_new_string(asked->chosen[i]->path));
    json_set(asked->sandbox.call->reply, "discarded", json_copy(files));
    areas_record(&asked->sandbox, "discard", receipt);
}

/* The guest's commits and its other state go too, so the copy is deleted and the next boot makes
 * another. This must work also when the copy cannot be read. */
static bool discard_all(struct review_request *asked, struct error *error)
{
    AUTO_ERROR struct error unlisted = {0};
    struct sandbox_status status;
    if (!review_request_open_review(asked, &unlisted) && unlisted.code == ERROR_NOT_FOUND)
        return error_set(error, unlisted.code, "%s", unlisted.message);
    if (unlisted.code == ERROR_NONE)
        review_request_choose_all(asked, &unlisted);
    if (!sandbox_status(&asked->sandbox, &status, error))
        return false;
    bool uses_copy = asked->sandbox.plan.view.review && status.running;
    if (uses_copy && status.attached > 0 &&
        !progress_confirm(asked->sandbox.call->progress, "discard", error,
                          "discarding everything stops %s, which has terminals attached",
                          asked->sandbox.name))
        return false;
    review_close(&asked->review);
    return (!uses_copy || ending_stop(&asked->sandbox, "asked", error)) &&
           review_remove(&asked->place, error);
}

static bool review_discard(struct call *call, struct error *error)
{
    AUTO_REVIEW_REQUEST struct review_request asked = {0};
    if (!review_request_open(&asked, call, error))
        return false;
    bool is_discarded =
        review_request_is_whole(&asked)
            ? discard_all(&asked, error)
            : review_request_open_review(&asked, error) &&
                  live_freeze(&asked.frozen, &asked.sandbox, error) &&
                  review_request_choose(&asked, error) &&
                  transfer_revert(&asked.review, asked.chosen, asked.chosen_count, error);
    if (is_discarded)
        record_discard(&asked);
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
