#include "daemon/changes/review_boot.h"

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/changes.h"
#include "daemon/changes/commits.h"
#include "daemon/changes/copy.h"
#include "daemon/changes/tips.h"
#include "daemon/changes/view_host.h"
#include "daemon/files/boot_record.h"
#include "daemon/files/entries.h"
#include "daemon/files/repository.h"

#include <fcntl.h>
#include <string.h>

/* The host's side, as it is at one boot. */
struct survey {
    struct matcher *matcher;
    struct scan project;
    struct scan outer_git;   /* has no tree unless the project's git directory lies outside it */
    struct json *repository; /* see review.h; NULL without git */
    struct strlist known;    /* the objects that its refs point at */
    bool uses_layers;
};

static void survey_clear(struct survey *survey)
{
    scan_clear(&survey->project);
    scan_clear(&survey->outer_git);
    matcher_release(&survey->matcher);
    json_release(&survey->repository);
    strlist_clear(&survey->known);
}

static bool survey_repository(struct survey *survey, struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_REPOSITORY struct repository repository = {0};
    const struct scan *project = &survey->project;
    const struct scan *holder = survey->outer_git.tree ? &survey->outer_git : project;
    if (!repository_open(&repository, project->root_fd, project->tree->source, "", &ignored))
        return true;
    const char *common_dir = path_within(repository.common_dir, holder->tree->source);
    const char *git_dir = path_within(repository.git_dir, holder->tree->source);
    if (!common_dir || !git_dir)
        return true;

    const char *name = holder == project ? REVIEW_COPY : REVIEW_OUTER_GIT;
    AUTO_FREE char *head = relative_join(git_dir, "HEAD");
    AUTO_FREE char *copied_dir = relative_join(name, common_dir);
    AUTO_FREE char *copied_head = relative_join(name, head);
    survey->repository = json_new(JSON_OBJECT);
    json_set_string(survey->repository, "host", repository.common_dir);
    json_set_string(survey->repository, "copy", copied_dir);
    json_set_string(survey->repository, "head", copied_head);

    AUTO_TIPS struct tips tips = {0};
    if (!tips_read(&tips, holder->root_fd, common_dir, head, error))
        return false;
    tips_add_objects(&tips, &survey->known);
    return true;
}

static bool survey_run(struct survey *survey, const struct view_request *view,
                       const struct layout *layout, struct error *error)
{
    survey->uses_layers = plan_can(view->plan, CAN_OVERLAY);
    survey->matcher = matcher_new(layout->git, layout->scratch_dir);
    survey->project =
        (struct scan){layout, &layout->trees[0], survey->matcher, .lists_files = true};
    if (layout->tree_count > 1 && layout->trees[1].kind == TREE_GIT)
        survey->outer_git = (struct scan){layout, &layout->trees[1], survey->matcher};
    return scan_run(&survey->project, error) &&
           (!survey->outer_git.tree || scan_run(&survey->outer_git, error)) &&
           survey_repository(survey, error);
}

/* Changes whenever a fresh copy would differ from one that is made now. */
static struct digest fingerprint(const struct survey *survey)
{
    const struct scan *scan = &survey->project;
    struct digest_stream *stream = digest_start();
    digest_add(stream, &survey->uses_layers, sizeof survey->uses_layers);
    for (size_t i = 0; i < scan->files.count; i++) {
        const char *path = scan->files.items[i];
        struct stat status;
        struct file_stamp stamp = {0};
        if (fstatat(scan->root_fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISDIR(status.st_mode))
            stamp = file_stamp_from(&status);
        digest_add(stream, path, strlen(path) + 1);
        digest_add(stream, &stamp, sizeof stamp);
    }
    for (size_t i = 0; i < scan->findings.count; i++)
        if (scan->findings.items[i].kind == FOUND_DEPENDENCIES)
            digest_add(stream, scan->findings.items[i].path, strlen(scan->findings.items[i].path));
    for (size_t i = 0; i < survey->known.count; i++)
        digest_add(stream, survey->known.items[i], strlen(survey->known.items[i]));
    return digest_finish(stream);
}

static void add_paths(struct strlist *paths, const struct findings *findings,
                      enum finding_kind kind)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].kind == kind)
            strlist_add(paths, findings->items[i].path);
    strlist_sort(paths);
}

static void set_paths(struct json *state, const char *key, const struct scan *scan,
                      enum finding_kind kind)
{
    AUTO_STRLIST struct strlist paths = {0};
    add_paths(&paths, &scan->findings, kind);
    if (kind == FOUND_PROTECTED) {
        add_paths(&paths, &scan->findings, FOUND_CONFIG);
        add_paths(&paths, &scan->implied, FOUND_PROTECTED);
    }
    json_set(state, key, json_new_strings(&paths));
}

/* The part of the state that each boot renews, whether or not the copy is kept. */
static void set_rules(struct json *state, const struct scan *scan)
{
    json_set_string(state, "project", scan->tree->source);
    json_set_string(state, "git", scan->layout->git);
    json_set(state, "excludes", json_new_strings(&scan->layout->excludes));
    json_set(state, "exposed", json_new_strings(&scan->layout->exposed));
    set_paths(state, "hidden", scan, FOUND_HIDDEN);
    set_paths(state, "protected", scan, FOUND_PROTECTED);
}

static bool copy_all(struct copier *copier, struct survey *survey, const struct view_request *view,
                     struct error *error)
{
    CLEANUP(base_clear) struct base base = {.is_changed = true};
    AUTO_FREE char *base_file = review_path(&view->place, REVIEW_BASE);
    return file_make_dirs(copier->dir, 0700, error) &&
           copy_tree(copier, &survey->project, REVIEW_COPY, &base, error) &&
           (!survey->outer_git.tree ||
            copy_tree(copier, &survey->outer_git, REVIEW_OUTER_GIT, NULL, error)) &&
           base_save(&base, base_file, FILE_VOLATILE, error);
}

static struct json *make_copy(const struct view_request *view, struct survey *survey,
                              struct error *error)
{
    AUTO_FREE char *dir = review_path(&view->place, "");
    struct copier copier = {dir, survey->uses_layers};
    progress_say(view->call->progress, PROGRESS_STEP, "making a private copy of %s",
                 survey->project.tree->source);
    bool is_copied = review_remove(&view->place, error) && copy_all(&copier, survey, view, error);
    AUTO_JSON struct json *state = json_new(JSON_OBJECT);
    json_set(state, "trees", layout_trees_to_json(&copier.trees));
    layout_clear(&copier.trees);
    if (!is_copied) {
        AUTO_ERROR struct error ignored = {0};
        review_remove(&view->place, &ignored);
        error_set(error, error->code,
                  "cannot make the private copy: %s; --exclude leaves files out", error->message);
        return NULL;
    }
    json_set(state, "known", json_new_strings(&survey->known));
    if (survey->repository)
        json_set(state, "repository", STEAL(survey->repository));
    set_paths(state, "skipped", &survey->project, FOUND_DEPENDENCIES);
    return STEAL(state);
}

/* A new string that says how much work is waiting; empty when there is none. */
static char *describe_work(struct review *review, struct error *error)
{
    AUTO_CHANGES struct changes changes = {0};
    AUTO_JSON struct json *commits =
        changes_find(&changes, review, error) ? commits_list(review, error) : NULL;
    if (!commits)
        return NULL;
    AUTO_STRLIST struct strlist parts = {0};
    if (changes.count > 0)
        strlist_printf(&parts, "%zu changed file%s", changes.count, changes.count == 1 ? "" : "s");
    if (commits->count > 0)
        strlist_add(&parts, "commits");
    return strlist_join(&parts, " and ");
}

static bool check_none_hidden(const struct review *review, const struct scan *scan,
                              struct error *error)
{
    for (size_t i = 0; i < scan->findings.count; i++) {
        const char *path = scan->findings.items[i].path;
        bool is_asked = !scan->findings.items[i].by_default || rules_expose(review->rules, path);
        if (scan->findings.items[i].kind == FOUND_HIDDEN && is_asked &&
            (base_find(&review->base, path) || base_has_below(&review->base, path)))
            return error_set(error, ERROR_REFUSED,
                             "%s is to be hidden, but the private copy has it already; first "
                             "`brig apply` or `brig discard` the work in that copy",
                             path);
    }
    return true;
}

/* Leaves in `kept` the state of a copy that is to be used again: one that has work in it, or that
 * is as good as a fresh one. */
static bool find_kept(const struct view_request *view, const struct survey *survey, const char *now,
                      struct json **kept, struct error *error)
{
    AUTO_REVIEW struct review review;
    if (!review_open(&review, &view->place, error))
        return error_forgive(error, ERROR_NOT_FOUND);
    if (!text_equal(json_get_string(review.state, "fingerprint"), now)) {
        AUTO_FREE char *work = describe_work(&review, error);
        if (!work || !*work)
            return work != NULL;
        if (!check_none_hidden(&review, &survey->project, error))
            return false;
        progress_say(view->call->progress, PROGRESS_NOTE,
                     "the private copy has %s to apply, so it is kept as it is, without the "
                     "project's later changes",
                     work);
    }
    *kept = json_copy(review.state);
    return true;
}

static void take_place(struct tree *tree, const struct view_request *view, const char *name)
{
    tree->kind = TREE_PLAIN;
    memory_release(&tree->source);
    tree->source = review_path(&view->place, name);
}

/* The host may have deleted a dependency directory since the copy was made. */
static bool add_mounts(struct layout *layout, const struct json *state, struct error *error)
{
    AUTO_LAYOUT struct layout kept = {0};
    if (!layout_add_trees(&kept, json_get(state, "trees")))
        return error_set(error, ERROR_INVALID, "the review's state is damaged");
    for (size_t i = 0; i < kept.tree_count; i++) {
        const struct tree *tree = &kept.trees[i];
        if (!S_ISDIR(entries_type(AT_FDCWD, tree->source)))
            continue;
        struct tree *added = layout_add(layout, tree->kind, tree->source, tree->target);
        added->layer = text_copy(tree->layer);
        added->read_only = tree->read_only;
    }
    return true;
}

static struct json *settle_copy(const struct view_request *view, const struct layout *layout,
                                struct error *error)
{
    CLEANUP(survey_clear) struct survey survey = {0};
    if (!survey_run(&survey, view, layout, error))
        return NULL;
    AUTO_JSON struct json *state = NULL;
    struct digest now = fingerprint(&survey);
    if (!find_kept(view, &survey, now.hex, &state, error)) {
        error_wrap(error, "cannot go on with the review (`brig discard` starts afresh)");
        return NULL;
    }
    if (!state) {
        state = make_copy(view, &survey, error);
        if (!state)
            return NULL;
        json_set_string(state, "fingerprint", now.hex);
    }
    set_rules(state, &survey.project);

    AUTO_JSON struct json *record = json_new(JSON_ARRAY);
    boot_record_add(record, &survey.project);
    view_say_hidden(view, record);
    return review_save_state(&view->place, state, error) ? STEAL(state) : NULL;
}

bool review_check_hidden(const struct view_request *view, struct error *error)
{
    AUTO_REVIEW struct review review;
    if (!review_open(&review, &view->place, error))
        return error_forgive(error, ERROR_NOT_FOUND);

    AUTO_FREE char *work = describe_work(&review, error);
    if (!work || !*work)
        return work != NULL;

    AUTO_STRLIST struct strlist said_at_the_boot = {0};
    AUTO_LAYOUT struct layout layout = {0};
    CLEANUP(survey_clear) struct survey survey = {0};
    return view_layout_make(&layout, view, &said_at_the_boot, error) &&
           survey_run(&survey, view, &layout, error) &&
           check_none_hidden(&review, &survey.project, error);
}

bool review_prepare(const struct view_request *view, struct layout *layout, struct error *error)
{
    AUTO_JSON struct json *state = settle_copy(view, layout, error);
    if (!state)
        return false;
    take_place(&layout->trees[0], view, REVIEW_COPY);
    if (layout->tree_count > 1 && layout->trees[1].kind == TREE_GIT)
        take_place(&layout->trees[1], view, REVIEW_OUTER_GIT);
    return add_mounts(layout, state, error);
}

static char *find_work(const struct sandbox_place *place, struct error *error)
{
    AUTO_REVIEW struct review review;
    if (review_open(&review, place, error))
        return describe_work(&review, error);
    return error_forgive(error, ERROR_NOT_FOUND) ? text_copy("") : NULL;
}

void review_warn_if_left(const struct sandbox_place *place, const struct progress *progress)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *work = find_work(place, &ignored);
    if (work && *work)
        progress_say(
            progress, PROGRESS_WARNING,
            "an earlier review left %s that the guest will not see; `brig diff` shows them", work);
}

bool review_check_removable(const struct sandbox_place *place, struct error *error)
{
    AUTO_FREE char *work = find_work(place, error);
    if (!work)
        return error_set(error, ERROR_REFUSED,
                         "cannot tell whether %s has work that was not applied: %s; --force "
                         "removes it anyway",
                         place->name, error->message);
    return !*work || error_set(error, ERROR_REFUSED,
                               "%s has %s that you have not applied; `brig diff` in its project "
                               "shows them, and --force drops them",
                               place->name, work);
}
