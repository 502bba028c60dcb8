#include "daemon/changes/view_host.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/review_boot.h"
#include "daemon/changes/view_layout.h"
#include "daemon/config/project.h"
#include "daemon/config/project_record.h"
#include "daemon/files/boot_record.h"
#include "daemon/files/entries.h"
#include "daemon/files/private_config.h"
#include "daemon/files/sweep.h"
#include "daemon/receipts/receipts.h"
#include "daemon/sandbox/sandbox.h"

enum {
    NAMES_SHOWN_MAX = 8
};

/* A new string: the first few of the names, safe to print. */
static char *sample(const struct strlist *names)
{
    AUTO_STRLIST struct strlist shown = {0};
    for (size_t i = 0; i < names->count && i < NAMES_SHOWN_MAX; i++)
        strlist_take(&shown, text_printable(names->items[i]));
    if (names->count > NAMES_SHOWN_MAX)
        strlist_printf(&shown, "and %zu more", names->count - NAMES_SHOWN_MAX);
    return strlist_join(&shown, ", ");
}

/* Adds a path as the user knows it: from the project's root, or else in full. */
static void add_name(struct strlist *names, const struct target *target, const char *source,
                     const char *path)
{
    bool in_project = text_equal(source, target->plan.view.project);
    strlist_take(names, relative_join(in_project ? "" : source, path));
}

static bool find_withheld(const struct target *target, struct strlist *keys,
                          struct strlist *warnings, struct error *error)
{
    const struct project *project = target->project;
    if (!project || !project->file)
        return true;
    AUTO_JSON struct json *in_force = project_settings(project, &target->settings, keys, error);
    AUTO_FREE char *names = sample(keys);
    if (keys->count > 0)
        strlist_printf(warnings,
                       "%s is not trusted, so these do not apply: %s; read it, then run "
                       "`brig trust`",
                       project->file, names);
    return in_force != NULL;
}

static void warn_of_tracked(const struct strlist *paths, struct strlist *warnings)
{
    AUTO_FREE char *names = sample(paths);
    if (paths->count > 0)
        strlist_printf(warnings,
                       "hidden, but git tracks them, so the guest can read what was "
                       "committed: %s",
                       names);
}

static void say_warnings(const struct target *target, const struct strlist *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        progress_say(target->call->progress, PROGRESS_WARNING, "%s", warnings->items[i]);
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

bool view_prepare(const struct target *target, struct error *error)
{
    const struct view_plan *view = &target->plan.view;
    const char *dir = target->instance.dir;
    AUTO_LAYOUT struct layout layout = {0};
    AUTO_STRLIST struct strlist warnings = {0};
    AUTO_STRLIST struct strlist withheld = {0};
    view_after_stop(target); /* for a guest that ended without being stopped */
    if (!view_layout_make(&layout, target, &warnings, error) ||
        !find_withheld(target, &withheld, &warnings, error))
        return false;
    say_warnings(target, &warnings);
    if (layout.tree_count == 0)
        return layout_remove(dir, error);

    const char *state_dir = target->call->services->locations.state_dir;
    if ((view->project && !project_record_write(state_dir, view->project, NULL, error)) ||
        !make_cache_dirs(&layout, error) || !private_config_prepare(dir, error) ||
        (view->review && !review_prepare(target, &layout, error)))
        return false;
    if (!view->review)
        review_warn_if_left(target);
    for (size_t i = 0; i < layout.tree_count; i++)
        if (!note_first_guest(state_dir, &layout, &layout.trees[i], error))
            return false;

    /* The runtime scans for as long as the guest runs, so it gets a directory of its own. */
    memory_release(&layout.scratch_dir);
    layout.scratch_dir = layout_path(dir, "scratch");
    return layout_save(&layout, dir, error);
}

static void add_names(struct strlist *names, const struct target *target, const struct json *tree,
                      const char *key)
{
    const struct json *paths = json_get(tree, key);
    for (size_t i = 0; i < json_count(paths); i++)
        add_name(names, target, json_get_string(tree, "source"), paths->items[i]->text);
}

void view_say_hidden(const struct target *target, const struct json *trees)
{
    AUTO_STRLIST struct strlist hidden = {0};
    AUTO_STRLIST struct strlist tracked = {0};
    AUTO_STRLIST struct strlist warnings = {0};
    for (size_t i = 0; i < json_count(trees); i++) {
        add_names(&hidden, target, trees->items[i], "hidden");
        add_names(&tracked, target, trees->items[i], "hiddenTracked");
    }
    AUTO_FREE char *names = sample(&hidden);
    if (hidden.count > 0)
        progress_say(target->call->progress, PROGRESS_NOTE, "hidden from the guest: %s", names);
    warn_of_tracked(&tracked, &warnings);
    say_warnings(target, &warnings);
}

void view_after_start(const struct target *target)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *trees = boot_record_load(target->instance.dir, &error);
    const char *state_dir = target->call->services->locations.state_dir;
    for (size_t i = 0; i < json_count(trees); i++)
        tree_memory_keep(state_dir, trees->items[i], FILE_VOLATILE, &error);
    if (error.code != ERROR_NONE && error.code != ERROR_NOT_FOUND)
        progress_say(target->call->progress, PROGRESS_WARNING, "%s", error.message);
    view_say_hidden(target, trees);
}

/* What `info` lists. */
struct description {
    struct strlist hidden, protected, tracked, withheld, warnings;
};

static void description_clear(struct description *description)
{
    strlist_clear(&description->hidden);
    strlist_clear(&description->protected);
    strlist_clear(&description->tracked);
    strlist_clear(&description->withheld);
    strlist_clear(&description->warnings);
}

static bool describe_tree(const struct target *target, const struct layout *layout,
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
                 target, tree->source, finding->path);
        if (finding->tracked)
            add_name(&description->tracked, target, tree->source, finding->path);
    }
    return true;
}

struct json *view_describe(const struct target *target, struct error *error)
{
    AUTO_LAYOUT struct layout layout = {0};
    CLEANUP(description_clear) struct description description = {0};
    if (!view_layout_make(&layout, target, &description.warnings, error) ||
        !find_withheld(target, &description.withheld, &description.warnings, error))
        return NULL;
    for (size_t i = 0; i < layout.tree_count; i++)
        if (tree_is_guarded(&layout.trees[i]) &&
            !describe_tree(target, &layout, &layout.trees[i], &description, error))
            return NULL;
    warn_of_tracked(&description.tracked, &description.warnings);

    struct json *json = json_new(JSON_OBJECT);
    json_set(json, "hidden", json_new_strings(&description.hidden));
    json_set(json, "protected", json_new_strings(&description.protected));
    json_set(json, "withheld", json_new_strings(&description.withheld));
    json_set(json, "warnings", json_new_strings(&description.warnings));
    return json;
}

static void report_appeared(const struct target *target, const struct strlist *paths)
{
    const char *project = target->plan.view.project;
    AUTO_STRLIST struct strlist appeared = {0};
    for (size_t i = 0; i < paths->count; i++) {
        const char *inner = project ? path_within(paths->items[i], project) : NULL;
        strlist_add(&appeared, inner ? inner : paths->items[i]);
    }
    AUTO_FREE char *names = sample(&appeared);
    struct json *details = json_new(JSON_OBJECT);
    json_set(details, "files", json_new_strings(&appeared));
    receipts_record(target->call, "planted", target->name, details);
    progress_say(target->call->progress, PROGRESS_WARNING,
                 "these appeared while the guest ran, and say what git, an editor or an agent "
                 "runs on the host; unless you made them, read them first: %s",
                 names);
}

void view_after_stop(const struct target *target)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist appeared = {0};
    AUTO_FREE char *scratch_dir = view_scratch_dir(target);
    if (!sweep_run(target->instance.dir, scratch_dir, &appeared, &error) &&
        error.code != ERROR_NOT_FOUND)
        progress_say(target->call->progress, PROGRESS_WARNING,
                     "cannot tell whether the guest left files that the host would run: %s",
                     error.message);
    if (appeared.count > 0)
        report_appeared(target, &appeared);
    sweep_forget(target->instance.dir);
}
