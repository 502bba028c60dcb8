#include "daemon/files/sweep.h"

#include "common/confined.h"
#include "common/text.h"
#include "daemon/files/boot_record.h"
#include "daemon/files/entries.h"
#include "daemon/lib/stored.h"

#include <unistd.h>

#define SWEEP_FILE "swept.json"

static const struct stored_format answer_format = {.version = 1, .makes_dir = true};

struct sweep {
    struct layout layout;
    int64_t booted_ns;
    struct strlist *appeared;
    struct error failure; /* the first */
};

static void sweep_clear(struct sweep *sweep)
{
    layout_clear(&sweep->layout);
    error_clear(&sweep->failure);
}

static void report(struct sweep *sweep, const struct scan *scan, const struct finding *finding)
{
    strlist_take(sweep->appeared, relative_join(scan->tree->source, finding->path));
}

static void set_aside(struct scan *scan, const struct finding *finding)
{
    AUTO_ERROR struct error error = {0};
    if (!scan_set_aside(scan, finding->path, &error))
        scan_presses_on(scan, &error);
}

static bool is_reported(const struct scan *scan, const struct finding *finding)
{
    if (finding->kind == FOUND_PLANTED)
        return true;
    return (finding->kind == FOUND_PROTECTED || finding->kind == FOUND_GIT_DIR ||
            finding->kind == FOUND_SET_ASIDE) &&
           !sorted_has(scan->baseline, finding->path);
}

/* The user may have made any of these, so only what is forged is moved. */
static void sweep_searched(struct sweep *sweep, struct scan *scan)
{
    for (size_t i = 0; i < scan->findings.count; i++) {
        const struct finding *finding = &scan->findings.items[i];
        if (finding_is_forged(finding))
            set_aside(scan, finding);
        if (is_reported(scan, finding))
            report(sweep, scan, finding);
    }
}

static bool has_changed(const struct scan *scan, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    struct stat status;
    return confined_stat(scan->root_fd, path, &status, &ignored) &&
           file_stamp_from(&status).changed_ns >= scan->booted_ns;
}

/* An old file is in a new place if its git directory was renamed. That of a hook is two up. */
static bool may_have_moved(const struct scan *scan, const char *path)
{
    AUTO_FREE char *dir = relative_parent(path);
    AUTO_FREE char *above = relative_parent(dir);
    return has_changed(scan, dir) || (text_ends_with(dir, "/hooks") && has_changed(scan, above));
}

/* The boot did not look here, so only the time of a file's last change tells that it is new. */
static void sweep_skipped(struct sweep *sweep, struct scan *scan)
{
    const struct findings *findings = &scan->findings;
    AUTO_FINDINGS struct findings changed = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (finding->kind == FOUND_SET_ASIDE && has_changed(scan, finding->path))
            report(sweep, scan, finding);
        if (!finding_is_forged(finding))
            continue;
        bool is_changed = has_changed(scan, finding->path);
        if (is_changed)
            findings_add(&changed, *finding);
        if (is_changed || may_have_moved(scan, finding->path))
            report(sweep, scan, finding);
    }
    for (size_t i = 0; i < changed.count; i++)
        set_aside(scan, &changed.items[i]);
}

static void sweep_tree(struct sweep *sweep, const struct tree *tree, const struct json *found)
{
    AUTO_STRLIST struct strlist baseline = {0};
    AUTO_STRLIST struct strlist hidden = {0};
    json_to_strings(json_get(found, "paths"), &baseline);
    json_to_strings(json_get(found, "hidden"), &hidden);

    AUTO_ERROR struct error error = {0};
    const struct layout *layout = &sweep->layout;
    AUTO_MATCHER struct matcher *matcher = matcher_new(layout->git, layout->scratch_dir);
    AUTO_SCAN struct scan scan = {layout,
                                  tree,
                                  matcher,
                                  .baseline = &baseline,
                                  .hidden_at_boot = &hidden,
                                  .booted_ns = sweep->booted_ns};
    if (scan_run(&scan, &error)) {
        sweep_searched(sweep, &scan);
        scan_skipped(&scan);
        sweep_skipped(sweep, &scan);
    } else if (error.code != ERROR_NOT_FOUND) {
        scan_presses_on(&scan, &error);
    }
    if (scan.failure.code != ERROR_NONE && sweep->failure.code == ERROR_NONE)
        error_set(&sweep->failure, ERROR_FAILED, "%s: %s", tree->source, scan.failure.message);
}

static bool sweep_trees(const char *sandbox_dir, const char *scratch_dir, struct strlist *appeared,
                        struct error *error)
{
    AUTO_FREE char *record = layout_path(sandbox_dir, BOOT_RECORD_FILE);
    CLEANUP(sweep_clear)
    struct sweep sweep = {.booted_ns = file_stamp_of(record).modified_ns, .appeared = appeared};
    AUTO_JSON struct json *trees = boot_record_load(sandbox_dir, error);
    if (!trees || !layout_load(&sweep.layout, sandbox_dir, error))
        return false;
    memory_release(&sweep.layout.scratch_dir);
    sweep.layout.scratch_dir = text_copy(scratch_dir);

    for (size_t i = 0, next = 0; i < sweep.layout.tree_count && next < json_count(trees); i++) {
        const struct tree *tree = &sweep.layout.trees[i];
        const struct json *found = tree_is_guarded(tree) ? trees->items[next++] : NULL;
        if (found && !tree->read_only)
            sweep_tree(&sweep, tree, found);
    }
    return sweep.failure.code == ERROR_NONE ||
           error_set(error, sweep.failure.code, "%s", sweep.failure.message);
}

bool sweep_run(const char *sandbox_dir, const char *scratch_dir, struct strlist *appeared,
               struct error *error)
{
    AUTO_ERROR struct error ignored = {0}; /* without the file, the work is only done again */
    AUTO_FREE char *file = layout_path(sandbox_dir, SWEEP_FILE);
    AUTO_JSON struct json *answer = stored_read(&answer_format, file, &ignored);
    if (answer && json_to_strings(json_get(answer, "appeared"), appeared))
        return true;
    if (!sweep_trees(sandbox_dir, scratch_dir, appeared, error))
        return false;

    AUTO_JSON struct json *fresh = json_new(JSON_OBJECT);
    json_set(fresh, "appeared", json_new_strings(appeared));
    stored_write(&answer_format, file, fresh, FILE_VOLATILE, &ignored);
    return true;
}

void sweep_forget(const char *sandbox_dir)
{
    AUTO_FREE char *answer = layout_path(sandbox_dir, SWEEP_FILE);
    AUTO_FREE char *record = layout_path(sandbox_dir, BOOT_RECORD_FILE);
    unlink(answer);
    unlink(record);
}
