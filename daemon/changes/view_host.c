#include "daemon/changes/view_host.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/review_boot.h"
#include "daemon/changes/tree_memory.h"
#include "daemon/config/project_record.h"
#include "daemon/files/boot_record.h"
#include "daemon/files/entries.h"
#include "daemon/files/private_config.h"
#include "daemon/files/sweep.h"

/* Adds a path as the user knows it: from the project's root, or else in full. */
static void add_name(struct strlist *names, const struct view_request *view, const char *source,
                     const char *path)
{
    bool in_project = text_equal(source, view->plan->view.project);
    strlist_take(names, relative_join(in_project ? "" : source, path));
}

static void warn_of_tracked(const struct strlist *paths, struct strlist *warnings)
{
    AUTO_FREE char *names = text_sample(paths);
    if (paths->count > 0)
        strlist_printf(warnings,
                       "hidden, but git tracks them, so the guest can read what was "
                       "committed: %s",
                       names);
}

static void say_warnings(const struct view_request *view, const struct strlist *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        progress_say(view->call->progress, PROGRESS_WARNING, "%s", warnings->items[i]);
}

static bool make_cache_dirs(const struct layout *layout, struct error *error)
{
    for (size_t i = 0; i < layout->tree_count; i++)
        if (layout->trees[i].kind == TREE_PLAIN &&
            !file_make_dirs(layout->trees[i].source, 0700, error))
            return false;
    return true;
}

/* A tree's first boot trusts git's index. That no later one may is on record before the guest runs,
 * along with what git tracks now, so that a boot which fails costs nothing. */
static bool note_first_guest(const char *state_dir, const struct layout *layout,
                             const struct tree *tree, struct error *error)
{
    if (tree->kind != TREE_FILES || tree->read_only || tree->was_shared)
        return true;
    AUTO_MATCHER struct matcher *matcher = matcher_new(layout->git, layout->scratch_dir);
    AUTO_SCAN struct scan scan = {layout, tree, matcher};
    if (!scan_run(&scan, error))
        return false;
    AUTO_JSON struct json *record = json_new(JSON_ARRAY);
    boot_record_add(record, &scan);
    return tree_memory_keep(state_dir, record->items[0], FILE_DURABLE, error);
}

bool view_prepare(const struct view_request *view, struct error *error)
{
    const char *project = view->plan->view.project;
    bool reviews = view->plan->view.review;
    const char *dir = view->place.dir;
    AUTO_LAYOUT struct layout layout = {0};
    AUTO_STRLIST struct strlist warnings = {0};

    if (!view_layout_make(&layout, view, &warnings, error))
        return false;
    say_warnings(view, &warnings);
    if (layout.tree_count == 0)
        return layout_remove(dir, error);

    const char *state_dir = view->place.state_dir;
    if ((project && !project_record_write(state_dir, project, NULL, error)) ||
        !make_cache_dirs(&layout, error) || !private_config_prepare(dir, error) ||
        (reviews && !review_prepare(view, &layout, error)))
        return false;
    if (!reviews)
        review_warn_if_left(&view->place, view->call->progress);
    for (size_t i = 0; i < layout.tree_count; i++)
        if (!note_first_guest(state_dir, &layout, &layout.trees[i], error))
            return false;

    /* The runtime scans for as long as the guest runs, so it gets a directory of its own. */
    memory_release(&layout.scratch_dir);
    layout.scratch_dir = layout_path(dir, "scratch");
    return layout_save(&layout, dir, error);
}

static void add_names(struct strlist *names, const struct view_request *view,
                      const struct json *tree, const char *key)
{
    const struct json *paths = json_get(tree, key);
    for (size_t i = 0; i < json_count(paths); i++)
        add_name(names, view, json_get_string(tree, "source"), paths->items[i]->text);
}

void view_say_hidden(const struct view_request *view, const struct json *trees)
{
    AUTO_STRLIST struct strlist hidden = {0};
    AUTO_STRLIST struct strlist tracked = {0};
    AUTO_STRLIST struct strlist warnings = {0};
    for (size_t i = 0; i < json_count(trees); i++) {
        add_names(&hidden, view, trees->items[i], "hidden");
        add_names(&tracked, view, trees->items[i], "hiddenTracked");
    }
    AUTO_FREE char *names = text_sample(&hidden);
    if (hidden.count > 0)
        progress_say(view->call->progress, PROGRESS_NOTE, "hidden from the guest: %s", names);
    warn_of_tracked(&tracked, &warnings);
    say_warnings(view, &warnings);
}

void view_after_start(const struct view_request *view)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *trees = boot_record_load(view->place.dir, &error);
    const char *state_dir = view->place.state_dir;
    for (size_t i = 0; i < json_count(trees); i++)
        tree_memory_keep(state_dir, trees->items[i], FILE_VOLATILE, &error);
    if (error.code != ERROR_NONE && error.code != ERROR_NOT_FOUND)
        progress_say(view->call->progress, PROGRESS_WARNING, "%s", error.message);
    view_say_hidden(view, trees);
}

/* What `info` lists. */
struct description {
    struct strlist hidden, protected, tracked, warnings;
};

static void description_clear(struct description *description)
{
    strlist_clear(&description->hidden);
    strlist_clear(&description->protected);
    strlist_clear(&description->tracked);

    strlist_clear(&description->warnings);
}

static bool describe_tree(const struct view_request *view, const struct layout *layout,
                          const struct tree *tree, struct description *description,
                          struct error *error)
{
    AUTO_MATCHER struct matcher *matcher = matcher_new(layout->git, layout->scratch_dir);
    AUTO_SCAN struct scan scan = {layout, tree, matcher};
    if (!scan_run(&scan, error))
        return false;
    for (size_t i = 0; i < scan.findings.count; i++) {
        const struct finding *finding = &scan.findings.items[i];
        if (!finding_needs_cover(&scan.findings, i))
            continue;
        add_name(finding->kind == FOUND_HIDDEN ? &description->hidden : &description->protected,
                 view, tree->source, finding->path);
        if (finding->tracked)
            add_name(&description->tracked, view, tree->source, finding->path);
    }
    return true;
}

struct json *view_describe(const struct view_request *view, struct error *error)
{
    AUTO_LAYOUT struct layout layout = {0};
    CLEANUP(description_clear) struct description description = {0};
    if (!view_layout_make(&layout, view, &description.warnings, error))
        return NULL;
    for (size_t i = 0; i < layout.tree_count; i++)
        if (tree_is_guarded(&layout.trees[i]) &&
            !describe_tree(view, &layout, &layout.trees[i], &description, error))
            return NULL;
    warn_of_tracked(&description.tracked, &description.warnings);

    struct json *json = json_new(JSON_OBJECT);
    json_set(json, "hidden", json_new_strings(&description.hidden));
    json_set(json, "protected", json_new_strings(&description.protected));

    json_set(json, "warnings", json_new_strings(&description.warnings));
    return json;
}

void view_after_stop(const struct sandbox_place *place, const char *project,
                     const struct progress *progress, struct strlist *appeared)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist paths = {0};
    AUTO_FREE char *scratch_dir = place_scratch_dir(place);

    if (!sweep_run(place->dir, scratch_dir, &paths, &error) && error.code != ERROR_NOT_FOUND)
        progress_say(progress, PROGRESS_WARNING,
                     "cannot tell whether the guest left files that the host would run: %s",
                     error.message);
    sweep_forget(place->dir);

    for (size_t i = 0; i < paths.count; i++) {
        const char *inner = project ? path_within(paths.items[i], project) : NULL;
        strlist_add(appeared, inner ? inner : paths.items[i]);
    }

    AUTO_FREE char *names = text_sample(appeared);
    if (appeared->count > 0)
        progress_say(progress, PROGRESS_WARNING,
                     "these appeared while the guest ran, and say what git, an editor or an agent "
                     "runs on the host; unless you made them, read them first: %s",
                     names);
}
