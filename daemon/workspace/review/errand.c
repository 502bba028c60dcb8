#include "daemon/workspace/review/errand.h"

#include "common/env.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/driver/control.h"
#include "daemon/workspace/project.h"
#include "daemon/workspace/review/patch.h"
#include "daemon/workspace/scan/entries.h"
#include "daemon/workspace/scan/stored.h"

static bool control(const struct target *target, const char *op, struct error *error)
{
    struct instance instance;
    const struct driver *driver = target_last_driver(target, &instance, error);
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", op);
    AUTO_JSON struct json *reply = driver ? driver->control(&instance, request, error) : NULL;
    return reply != NULL;
}

void errand_clear(struct errand *errand)
{
    AUTO_ERROR struct error error = {0};
    if (errand->is_frozen && !control(&errand->target, CONTROL_THAW, &error))
        progress_say(errand->target.call->progress, PROGRESS_WARNING,
                     "the guest is still frozen: %s; `brig stop` ends it", error.message);
    memory_release(&errand->chosen);
    changes_clear(&errand->changes);
    session_close(&errand->session);
    target_close(&errand->target);
    json_release(&errand->options);
}

bool errand_open(struct errand *errand, const struct call *call, struct error *error)
{
    const struct request *request = call->request;
    errand->options = request->options ? json_copy(request->options) : json_new(JSON_OBJECT);
    if (!json_get(errand->options, "project") && !env_get(&request->env, "BRIG_PROJECT")) {
        AUTO_FREE char *root = project_around(call);
        json_set_string(errand->options, "project", root);
    }
    errand->request = *request;
    errand->request.options = errand->options;
    errand->call = *call;
    errand->call.request = &errand->request;
    return target_open_existing(&errand->target, &errand->call, error);
}

bool errand_open_session(struct errand *errand, struct error *error)
{
    if (session_open(&errand->session, &errand->target, error))
        return true;
    if (error->code == ERROR_NOT_FOUND)
        error_set(error, ERROR_NOT_FOUND,
                  "%s has no private copy; `brig run %s --here --review` makes one",
                  errand->target.name, errand->target.call->request->agent);
    return false;
}

bool errand_freeze(struct errand *errand, struct error *error)
{
    bool is_running;
    if (!target_is_running(&errand->target, &is_running, error))
        return false;
    errand->is_frozen = is_running && control(&errand->target, CONTROL_FREEZE, error);
    return errand->is_frozen || !is_running || error_wrap(error, "cannot freeze the guest");
}

/* A path that starts at the caller's directory if that is in the project, and else at its root. No
 * link is followed, since a link is a file like any other here. */
static char *project_path(const struct errand *errand, const char *typed, struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    const char *project = errand->session.project, *caller = errand->target.call->request->cwd;
    AUTO_FREE char *cwd = caller ? path_resolve(caller, NULL, NULL, &ignored) : NULL;
    AUTO_STRLIST struct strlist parts = {0};
    AUTO_STRLIST struct strlist kept = {0};
    if (*typed != '/')
        strlist_split(&parts, cwd && path_within(cwd, project) ? cwd : project, "/");
    strlist_split(&parts, typed, "/");
    strlist_add(&kept, "");
    for (size_t i = 0; i < parts.count; i++) {
        if (text_equal(parts.items[i], "..") && kept.count > 1)
            strlist_remove(&kept, kept.count - 1);
        else if (!text_equal(parts.items[i], "."))
            strlist_add(&kept, parts.items[i]);
    }
    AUTO_FREE char *absolute = strlist_join(&kept, "/");
    if (!path_within(absolute, project))
        error_set(error, ERROR_INVALID, "%s is outside the project, %s", typed, project);
    return text_copy(path_within(absolute, project));
}

static bool mark_path(const struct errand *errand, const char *typed, bool *is_chosen,
                      struct error *error)
{
    AUTO_FREE char *path = project_path(errand, typed, error);
    if (!path)
        return false;
    bool is_found = false;
    for (size_t i = 0; i < errand->changes.count; i++) {
        const struct change *change = &errand->changes.items[i];
        if (!relative_within(change->path, path))
            continue;
        is_found = is_chosen[i] = true;
        if (change->partner)
            is_chosen[change->partner - errand->changes.items] = true;
    }
    /* A path that either side has may simply have been applied already. */
    return is_found || !*path || entries_type(errand->session.copy_fd, path) != 0 ||
           entries_type(errand->session.host_fd, path) != 0 ||
           error_set(error, ERROR_NOT_FOUND, "there is no %s, and no change to it", typed);
}

bool errand_choose_all(struct errand *errand, struct error *error)
{
    if (!changes_find(&errand->changes, &errand->session, error))
        return false;
    for (size_t i = 0; i < errand->changes.count; i++)
        *ARRAY_PUSH(errand->chosen, errand->chosen_count) = &errand->changes.items[i];
    return true;
}

bool errand_choose(struct errand *errand, struct error *error)
{
    if (!changes_find(&errand->changes, &errand->session, error) ||
        !patch_render(&errand->session, &errand->changes, error))
        return false;
    const struct json *paths = json_get(errand->target.call->request->body, "paths");
    AUTO_FREE bool *is_chosen = memory_new(errand->changes.count + 1);
    for (size_t i = 0; i < json_count(paths); i++)
        if (!mark_path(errand, paths->items[i]->text, is_chosen, error))
            return false;
    for (size_t i = 0; i < errand->changes.count; i++)
        if (!paths || is_chosen[i])
            *ARRAY_PUSH(errand->chosen, errand->chosen_count) = &errand->changes.items[i];
    return true;
}

bool errand_is_whole(const struct errand *errand)
{
    return !json_get(errand->target.call->request->body, "paths");
}

/* Leaves `exists` false when no diff has been shown since all was last applied. */
static bool read_shown(const struct errand *errand, struct strlist *ids, bool *exists,
                       struct error *error)
{
    AUTO_FREE char *path = session_path(&errand->target, REVIEW_SHOWN);
    AUTO_JSON struct json *shown = stored_read(path, error);
    *exists = error->code != ERROR_NOT_FOUND;
    json_to_strings(json_get(shown, "ids"), ids);
    return shown || error_forgive(error, ERROR_NOT_FOUND) || error_forgive(error, ERROR_INVALID);
}

bool errand_record_shown(const struct errand *errand, struct error *error)
{
    AUTO_STRLIST struct strlist ids = {0};
    bool exists;
    if (!errand_is_whole(errand) && !read_shown(errand, &ids, &exists, error))
        return false;
    for (size_t i = 0; i < errand->chosen_count; i++)
        if (errand->chosen[i]->refusal != REFUSAL_UNSETTLED)
            strlist_add(&ids, change_id(errand->chosen[i]).hex);

    AUTO_FREE char *path = session_path(&errand->target, REVIEW_SHOWN);
    AUTO_JSON struct json *shown = json_new(JSON_OBJECT);
    json_set(shown, "ids", json_new_strings(&ids));
    return stored_write(path, shown, FILE_VOLATILE, error);
}

bool errand_refuse_unshown(struct errand *errand, struct error *error)
{
    const struct json *given = json_get(errand->target.call->request->body, "ids");
    AUTO_STRLIST struct strlist ids = {0};
    bool is_limited = true;
    if (given)
        json_to_strings(given, &ids);
    else if (!read_shown(errand, &ids, &is_limited, error))
        return false;
    strlist_sort(&ids);
    for (size_t i = 0; is_limited && i < errand->chosen_count; i++) {
        struct change *change = errand->chosen[i];
        if (change->refusal == REFUSAL_NONE && !sorted_has(&ids, change_id(change).hex))
            change->refusal = REFUSAL_NOT_SHOWN;
    }
    return true;
}
