#include "daemon/ops/review_request.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/patch.h"
#include "daemon/files/entries.h"
#include "daemon/lib/stored.h"
#include "daemon/sandbox/areas.h"

static const struct stored_format shown_format = {.version = 1, .makes_dir = true};

void review_request_clear(struct review_request *asked)
{
    live_thaw(&asked->frozen);
    memory_release(&asked->chosen);
    changes_clear(&asked->changes);
    review_close(&asked->review);
    sandbox_close(&asked->sandbox);
}

bool review_request_open(struct review_request *asked, struct call *call, struct error *error)
{
    if (!sandbox_open_project(&asked->sandbox, call, error))
        return false;
    asked->place = areas_place(&asked->sandbox);
    return true;
}

bool review_request_open_review(struct review_request *asked, struct error *error)
{
    if (review_open(&asked->review, &asked->place, error))
        return true;
    if (error->code == ERROR_NOT_FOUND)
        error_set(error, ERROR_NOT_FOUND,
                  "%s has no private copy; `brig run %s --here --review` makes one",
                  asked->sandbox.name, asked->sandbox.call->request->agent);
    return false;
}

/* A path that starts at the caller's directory if that is in the project, and else at its root. No
 * link is followed, since a link is a file like any other here. */
static char *project_path(const struct review_request *asked, const char *typed,
                          struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    const char *project = asked->review.project, *caller = asked->sandbox.call->request->cwd;
    AUTO_FREE char *cwd = caller ? path_resolve(caller, NULL, NULL, &ignored) : NULL;
    AUTO_FREE char *absolute = path_fold(cwd && path_within(cwd, project) ? cwd : project, typed);
    if (!path_within(absolute, project))
        error_set(error, ERROR_INVALID, "%s is outside the project, %s", typed, project);
    return text_copy(path_within(absolute, project));
}

static bool mark_path(const struct review_request *asked, const char *typed, bool *is_chosen,
                      struct error *error)
{
    AUTO_FREE char *path = project_path(asked, typed, error);
    if (!path)
        return false;
    bool is_found = false;
    for (size_t i = 0; i < asked->changes.count; i++) {
        const struct change *change = &asked->changes.items[i];
        if (!relative_within(change->path, path))
            continue;
        is_found = is_chosen[i] = true;
        if (change->partner)
            is_chosen[change->partner - asked->changes.items] = true;
    }
    /* A path that either side has may simply have been applied already. */
    return is_found || !*path || entries_type(asked->review.copy_fd, path) != 0 ||
           entries_type(asked->review.host_fd, path) != 0 ||
           error_set(error, ERROR_NOT_FOUND, "there is no %s, and no change to it", typed);
}

bool review_request_choose_all(struct review_request *asked, struct error *error)
{
    if (!changes_find(&asked->changes, &asked->review, error))
        return false;
    for (size_t i = 0; i < asked->changes.count; i++)
        *ARRAY_PUSH(asked->chosen, asked->chosen_count) = &asked->changes.items[i];
    return true;
}

bool review_request_choose(struct review_request *asked, struct error *error)
{
    if (!changes_find(&asked->changes, &asked->review, error) ||
        !patch_render(&asked->review, &asked->changes, error))
        return false;
    const struct json *paths = json_get(asked->sandbox.call->request->body, "paths");
    AUTO_FREE bool *is_chosen = memory_new(asked->changes.count + 1);
    for (size_t i = 0; i < json_count(paths); i++)
        if (!mark_path(asked, paths->items[i]->text, is_chosen, error))
            return false;
    for (size_t i = 0; i < asked->changes.count; i++)
        if (!paths || is_chosen[i])
            *ARRAY_PUSH(asked->chosen, asked->chosen_count) = &asked->changes.items[i];
    return true;
}

bool review_request_is_whole(const struct review_request *asked)
{
    return !json_get(asked->sandbox.call->request->body, "paths");
}

/* Leaves `exists` false when no diff has been shown since all was last applied. */
static bool read_shown(const struct review_request *asked, struct strlist *ids, bool *exists,
                       struct error *error)
{
    AUTO_FREE char *path = review_path(&asked->place, REVIEW_SHOWN);
    AUTO_JSON struct json *shown = stored_read(&shown_format, path, error);
    *exists = error->code != ERROR_NOT_FOUND;
    json_to_strings(json_get(shown, "ids"), ids);
    return shown || error_forgive(error, ERROR_NOT_FOUND) || error_forgive(error, ERROR_INVALID) ||
           error_forgive(error, ERROR_UNSUPPORTED);
}

bool review_request_record_shown(const struct review_request *asked, struct error *error)
{
    AUTO_STRLIST struct strlist ids = {0};
    bool exists;
    if (!review_request_is_whole(asked) && !read_shown(asked, &ids, &exists, error))
        return false;
    for (size_t i = 0; i < asked->chosen_count; i++)
        if (asked->chosen[i]->refusal != REFUSAL_UNSETTLED)
            strlist_add(&ids, change_id(asked->chosen[i]).hex);

    AUTO_FREE char *path = review_path(&asked->place, REVIEW_SHOWN);
    AUTO_JSON struct json *shown = json_new(JSON_OBJECT);
    json_set(shown, "ids", json_new_strings(&ids));
    return stored_write(&shown_format, path, shown, FILE_VOLATILE, error);
}

bool review_request_refuse_unshown(struct review_request *asked, struct error *error)
{
    const struct json *given = json_get(asked->sandbox.call->request->body, "ids");
    AUTO_STRLIST struct strlist ids = {0};
    bool is_limited = true;
    if (given)
        json_to_strings(given, &ids);
    else if (!read_shown(asked, &ids, &is_limited, error))
        return false;
    strlist_sort(&ids);
    for (size_t i = 0; is_limited && i < asked->chosen_count; i++) {
        struct change *change = asked->chosen[i];
        if (change->refusal == REFUSAL_NONE && !sorted_has(&ids, change_id(change).hex))
            change->refusal = REFUSAL_NOT_SHOWN;
    }
    return true;
}
