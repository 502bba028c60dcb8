#include "daemon/files/scan.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/git_config.h"
#include "daemon/files/new_repository.h"
#include "daemon/files/repository.h"
#include "daemon/files/scan_steps.h"
#include "daemon/lib/file_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

void findings_add(struct findings *findings, struct finding finding)
{
    finding.path = text_copy(finding.path);
    *ARRAY_PUSH(findings->items, findings->count) = finding;
}

void findings_clear(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        memory_release(&findings->items[i].path);
    memory_release(&findings->items);
    findings->count = 0;
}

bool finding_needs_cover(const struct findings *findings, size_t index)
{
    const struct finding *finding = &findings->items[index];
    return finding->kind <= FOUND_PROTECTED && !finding->buried &&
           (index == 0 || !text_equal(finding->path, finding[-1].path));
}

bool finding_is_forged(const struct finding *finding)
{
    return finding->kind == FOUND_PLANTED && finding->forged;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    if (order != 0)
        return order;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : a->by_default - b->by_default;
}

static bool lies_in_any(const struct strlist *dirs, const char *path)
{
    for (const char *slash = path; dirs->count > 0 && (slash = strchr(slash, '/')); slash++) {
        AUTO_FREE char *dir = text_slice(path, (size_t)(slash - path));
        if (sorted_has(dirs, dir))
            return true;
    }
    return false;
}

/* Sorts them, and drops what is found twice and what git has turned out to track. Nothing in a
 * hidden directory is covered: pinning its parents there would bring them back into sight. What is
 * protected there is still listed, or a later look would take it for new. */
static void tidy_findings(struct scan *scan)
{
    AUTO_FINDINGS struct findings all = scan->findings;
    scan->findings = (struct findings){0};
    if (all.count > 1)
        qsort(all.items, all.count, sizeof *all.items, compare_findings);
    AUTO_STRLIST struct strlist hidden_dirs = {0};
    for (size_t i = 0; i < all.count; i++) {
        struct finding *finding = &all.items[i];
        finding->buried = lies_in_any(&hidden_dirs, finding->path);
        bool repeats = i > 0 && finding->kind == finding[-1].kind &&
                       text_equal(finding->path, finding[-1].path);
        if (repeats || (finding->by_default && sorted_has(&scan->tracked, finding->path)) ||
            (finding->kind == FOUND_HIDDEN && finding->buried))
            continue;
        findings_add(&scan->findings, *finding);
        if (finding->kind == FOUND_HIDDEN && S_ISDIR(finding->type))
            strlist_add(&hidden_dirs, finding->path);
    }
}

void scan_clear(struct scan *scan)
{
    findings_clear(&scan->findings);
    findings_clear(&scan->implied);
    strlist_clear(&scan->files);
    strlist_clear(&scan->tracked);
    strlist_clear(&scan->hook_dirs);
    secret_copies_clear(&scan->copies);
    error_clear(&scan->failure);
    strlist_clear(&scan->settled);
    strlist_clear(&scan->worktrees);
    strlist_clear(&scan->gitlinks);
    file_cache_free(STEAL(scan->configs));
    strlist_clear(&scan->config);
    ignores_clear(&scan->ignores);
    if (scan->rules)
        fd_close(&scan->root_fd);
    rules_free(STEAL(scan->rules));
}

bool scan_open(struct scan *scan, struct error *error)
{
    const char *source = scan->tree->source;
    AUTO_CLOSE int fd = scan->rules ? -1 : entries_open_dir(AT_FDCWD, source);
    int root_fd = scan->rules ? scan->root_fd : fd;
    if (root_fd < 0)
        return error_errno(error, "cannot open %s", source);
    /* A sweep has no use for the rules that hide, which the guest may have spoiled. */
    const struct tree unhidden = {TREE_REPOSITORY, scan->tree->source};
    const struct tree *tree = scan->hidden_at_boot ? &unhidden : scan->tree;
    struct rules *rules = rules_new(scan->layout, tree, root_fd, scan->matcher, error);
    if (!rules)
        return error_wrap(error, "%s", source);

    fd_steal(&fd);
    rules_free(scan->rules);
    ignores_clear(&scan->ignores);
    scan->root_fd = root_fd;
    scan->rules = rules;
    scan->ignores = (struct ignores){scan->matcher, root_fd};
    return true;
}

/* How much of what a walk depends on is known. It only grows. */
static size_t knowledge(const struct scan *scan)
{
    return scan->tracked.count + scan->copies.linked_count + scan->implied.count +
           scan->gitlinks.count;
}

/* Git enters a submodule wherever it lies, even among dependencies that no walk would search. */
static bool learn_gitlinks(struct scan *scan, struct error *error)
{
    size_t count = scan->findings.count;
    for (size_t i = 0; i < count; i++) {
        const char *path = scan->findings.items[i].path;
        if (!text_equal(path_base(path), GIT_DIR_NAME))
            continue;
        AUTO_FREE char *worktree = relative_parent(path);
        sorted_add(&scan->worktrees, worktree);
        if (!tracked_learn_gitlinks(scan, worktree, error) && !scan_presses_on(scan, error))
            return false;
    }
    return true;
}

/* What one walk finds can change the next: git tracks a file in a hidden directory, or a hidden
 * file has another name. Most trees take one walk. */
static bool search(struct scan *scan, struct error *error)
{
    bool wary = scan->tree->was_shared || scan->baseline;
    size_t known;
    do {
        known = knowledge(scan);
        findings_clear(&scan->findings);
        strlist_clear(&scan->files);
        if (!walk_tree(scan, error))
            return false;
        walk_implied(scan);
        if (!learn_gitlinks(scan, error))
            return false;
        tidy_findings(scan);
        if ((!scan->hidden_at_boot && !tracked_learn(scan, &scan->findings, wary, error)) ||
            !implied_learn(scan, error))
            return false;
    } while (knowledge(scan) > known);
    return true;
}

bool scan_run(struct scan *scan, struct error *error)
{
    strlist_clear(&scan->settled);
    return scan_open(scan, error) &&
           (search(scan, error) || error_wrap(error, "%s", scan->tree->source));
}

bool scan_update(struct scan *scan, const char *dir, unsigned zone, const char *name,
                 struct error *error)
{
    size_t implied = scan->implied.count;
    if (text_equal(name, ".gitignore"))
        ignores_clear(&scan->ignores);
    findings_clear(&scan->findings);
    implied_learn_entry(scan, dir, name);
    if ((zone != ZONE_HOOKS && !walk_entry(scan, dir, zone, name, error)) ||
        !learn_gitlinks(scan, error) || !implied_learn(scan, error))
        return false;
    if (scan->implied.count > implied)
        walk_implied(scan);
    tidy_findings(scan);
    return true;
}

bool scan_update_index(struct scan *scan, const char *git_dir, struct error *error)
{
    findings_clear(&scan->findings);
    for (size_t i = 0; i < scan->worktrees.count; i++) {
        AUTO_ERROR struct error ignored = {0};
        AUTO_REPOSITORY struct repository repository = {0};
        const char *worktree = scan->worktrees.items[i];
        if (repository_open(&repository, scan->root_fd, scan->tree->source, worktree, &ignored) &&
            text_equal(repository.git_dir, git_dir) &&
            !tracked_learn_gitlinks(scan, worktree, error))
            return false;
    }
    return true;
}

bool scan_settle(struct scan *scan, struct findings *hidden, struct error *error)
{
    strlist_clear(&scan->settled);
    return tracked_learn(scan, hidden, true, error);
}

void scan_skipped(struct scan *scan)
{
    AUTO_FINDINGS struct findings searched = scan->findings;
    scan->findings = (struct findings){0};
    for (size_t i = 0; i < searched.count; i++)
        if (searched.items[i].kind == FOUND_DEPENDENCIES || searched.items[i].kind == FOUND_CACHE)
            walk_skipped(scan, searched.items[i].path);
    tidy_findings(scan);
}

bool scan_presses_on(struct scan *scan, struct error *error)
{
    if (!scan->hidden_at_boot)
        return false;
    if (scan->failure.code == ERROR_NONE)
        error_set(&scan->failure, error->code, "%s", error->message);
    error_clear(error);
    return true;
}

/* In a tree, no link is followed below its root. */
static bool read_config(struct scan *scan, const char *file, struct strlist *entries,
                        struct error *error)
{
    const struct tree *tree = layout_tree_holding(scan->layout, file);
    AUTO_FREE char *root = tree ? text_copy(tree->source) : path_parent(file);
    AUTO_CLOSE int root_fd = entries_open_dir(AT_FDCWD, root);
    if (root_fd < 0)
        return error_errno(error, "cannot open %s", root);
    const struct safe_git *git = matcher_git(scan->matcher, error);
    return git && git_config_read(git, root_fd, path_within(file, root), entries, error);
}

const struct strlist *scan_config(struct scan *scan, const char *file, struct error *error)
{
    struct file_stamp stamp = file_stamp_of(file);
    strlist_clear(&scan->config);
    if (stamp.inode == 0)
        return &scan->config;
    if (!scan->configs)
        scan->configs = file_cache_new(SIZE_MAX);

    AUTO_JSON struct json *entries = file_cache_get(scan->configs, file, &stamp, 1);
    if (entries) {
        json_to_strings(entries, &scan->config);
    } else if (read_config(scan, file, &scan->config, error) ||
               error_forgive(error, ERROR_NOT_FOUND)) {
        entries = json_new_strings(&scan->config);
        file_cache_put(scan->configs, file, &stamp, 1, entries);
    }
    return entries ? &scan->config : NULL;
}

void scan_add_paths(const struct scan *scan, struct strlist *paths)
{
    for (size_t i = 0; i < scan->findings.count; i++)
        if (scan->findings.items[i].kind != FOUND_PLANTED)
            strlist_add(paths, scan->findings.items[i].path);
    strlist_sort(paths);
}

/* So that the repository keeps its format and its remotes. It is as safe if this fails. */
static void keep_harmless(const struct scan *scan, const char *moved, int dir_fd)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_STRLIST struct strlist entries = {0};
    AUTO_BUFFER struct buffer text = {0};
    new_repository_read_config(scan, moved, &entries);
    git_config_write(&entries, &text);
    AUTO_FREE char *dir = relative_parent(moved);
    if (entries.count > 0 && *dir && scan->baseline && !sorted_has(scan->baseline, dir))
        confined_replace(dir_fd, "config", &text, 0644, &ignored);
}

bool scan_set_aside(const struct scan *scan, const char *path, struct error *error)
{
    AUTO_FREE char *dir = relative_parent(path);
    AUTO_CLOSE int dir_fd = confined_open_dir(scan->root_fd, dir, false, error);
    if (dir_fd < 0)
        return error_forgive(error, ERROR_NOT_FOUND);

    /* A name that the guest cannot foresee, and so cannot block with a directory. */
    uint32_t number;
    if (getentropy(&number, sizeof number) < 0)
        return error_errno(error, "cannot get random bytes");
    const char *name = path_base(path);
    AUTO_FREE char *aside = text_printf("%s" SET_ASIDE_SUFFIX "%" PRIu32, name, number);
    if (renameat(dir_fd, name, dir_fd, aside) < 0)
        return errno == ENOENT || error_errno(error, "cannot move %s aside", path);
    if (text_equal(name, "config") && !text_equal(path_base(dir), "hooks")) {
        AUTO_FREE char *moved = relative_join(dir, aside);
        keep_harmless(scan, moved, dir_fd);
    }
    return true;
}
