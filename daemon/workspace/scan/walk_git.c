/* The half of a walk that judges git directories, and the files that lead git to one. */
#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/workspace/scan/entries.h"
#include "daemon/workspace/scan/newcomer.h"
#include "daemon/workspace/scan/repository.h"
#include "daemon/workspace/scan/sequence.h"
#include "daemon/workspace/scan/walk.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    COMMONDIR_SIZE_MAX = 16
};

/* The entries of a git directory that say what git runs, or where it looks for that. */
static const struct {
    const char *name;
    enum finding_kind kind;
} git_controls[] = {
    {"config", FOUND_CONFIG},
    {"config.worktree", FOUND_PROTECTED},
    {"commondir", FOUND_PROTECTED},
    {"hooks", FOUND_PROTECTED},
};

static void add_forged(struct scan *scan, const struct spot *spot)
{
    findings_add(&scan->findings,
                 (struct finding){FOUND_PLANTED, spot->path, spot->type, .forged = true});
}

/* For what a new repository would have the host's git run, or look for where no walk goes. */
static void add_unless(struct scan *scan, bool is_harmless, const struct spot *spot)
{
    if (strstr(spot->name, SET_ASIDE_SUFFIX))
        walk_add(scan, FOUND_SET_ASIDE, spot);
    else if (!is_harmless && !rules_expose(scan->rules, spot->path))
        add_forged(scan, spot);
}

static bool has_entry(const struct spot *dir, const char *name)
{
    AUTO_FREE char *path = relative_join(dir->name, name);
    mode_t type = entries_type(dir->dir_fd, path);
    return type != 0 && !S_ISDIR(type);
}

static bool is_worktree_dir(const char *path)
{
    AUTO_FREE char *parent = relative_parent(path);
    return text_equal(path_base(parent), "worktrees");
}

/* Whether a "commondir" is what `git worktree add` writes, or is about to. */
static bool is_true_commondir(const struct spot *spot)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *dir = relative_parent(spot->path);
    mode_t head = entries_type(spot->dir_fd, "../../HEAD");
    return is_worktree_dir(dir) && head != 0 && !S_ISDIR(head) &&
           confined_read(spot->dir_fd, spot->name, COMMONDIR_SIZE_MAX, &text, &ignored) &&
           (text.length == 0 || text_equal(text.data, "../..\n"));
}

/* Git in the guest takes a worktree that it cannot see for deleted, and would prune its index. */
static bool is_unseen_worktree(const struct scan *scan, const struct spot *spot)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *file = relative_join(spot->path, "gitdir");
    AUTO_FREE char *dir = relative_join(scan->tree->source, spot->path);
    AUTO_FREE char *marker = repository_read_path(scan->root_fd, file, "", dir, &ignored);
    const struct tree *holder = marker ? layout_tree_holding(scan->layout, marker) : NULL;
    return marker && (!holder || tree_is_in_workspace(holder)) &&
           entries_type(AT_FDCWD, marker) != 0;
}

static bool visit_git_dir(struct scan *scan, const struct spot *spot, struct error *error)
{
    bool is_linked = is_worktree_dir(spot->path) && (spot->zone & ZONE_GIT_DIRS);
    if (!is_linked || !walk_is_new(scan, spot->path))
        walk_add(scan, FOUND_GIT_DIR, spot);
    if (is_linked && !walk_is_new(scan, spot->path) && is_unseen_worktree(scan, spot))
        walk_add_control(scan, FOUND_PROTECTED, spot);

    /* A guest can make the directory above a submodule's look like one, so the search goes on. */
    unsigned zone = ZONE_GIT | (is_linked ? 0 : spot->zone & ZONE_GIT_DIRS);
    return walk_descend(scan, spot, zone | (walk_is_new(scan, spot->path) ? ZONE_NEW : 0), error);
}

static bool marks_git_dir(const struct spot *spot)
{
    return !S_ISDIR(spot->type) &&
           (text_equal(spot->name, "HEAD") || text_equal(spot->name, "config"));
}

static bool holds_git_dirs(const char *name)
{
    return text_equal(name, "modules") || text_equal(name, "worktrees");
}

/* A new link could put a submodule's directory anywhere. `git init` makes one to "testing" for a
 * moment, to learn whether it can. */
static void visit_git_link(struct scan *scan, const struct spot *spot)
{
    char target[sizeof "testing" + 1] = "";
    if (!walk_is_new(scan, spot->path))
        walk_add(scan, FOUND_GIT_DIR, spot);
    else if (readlinkat(spot->dir_fd, spot->name, target, sizeof target - 1) > 0)
        add_unless(scan, text_equal(target, "testing") && !text_equal(spot->name, "index"), spot);
}

static bool visit_in_git_dirs(struct scan *scan, const struct spot *spot, struct error *error)
{
    AUTO_FREE char *dir = relative_parent(spot->path);
    bool in_git = spot->zone & ZONE_GIT;
    if (S_ISLNK(spot->type) && !text_equal(spot->name, "hooks"))
        visit_git_link(scan, spot);
    else if (scan->baseline && !in_git && marks_git_dir(spot) && holds_git_dirs(path_base(dir)))
        add_forged(scan, spot);
    if (!S_ISDIR(spot->type) || (in_git && newcomer_is_data_dir(spot->name)) ||
        ((spot->zone & ZONE_NEW) && text_equal(spot->name, "hooks")))
        return true;
    /* A submodule's name may have slashes in it, so its directory can lie at any depth. */
    if (is_worktree_dir(spot->path) || has_entry(spot, "config") || has_entry(spot, "HEAD"))
        return visit_git_dir(scan, spot, error);
    return walk_descend(scan, spot, ZONE_GIT_DIRS, error);
}

static bool visit_new_control(struct scan *scan, const struct spot *spot, struct error *error)
{
    AUTO_STRLIST struct strlist harmless = {0};
    if (text_equal(spot->name, "hooks") && S_ISDIR(spot->type))
        return walk_descend(scan, spot, ZONE_NEW_HOOKS, error);
    add_unless(
        scan, !text_equal(spot->name, "hooks") && newcomer_read_config(scan, spot->path, &harmless),
        spot);
    return true;
}

/* The user may link a hook to one of the project's scripts at any time. */
static bool watch_hooks(struct scan *scan, const struct spot *spot, struct error *error)
{
    AUTO_CLOSE int fd = scan->on_directory ? entries_open_dir(spot->dir_fd, spot->name) : -1;
    return fd < 0 || scan->on_directory(scan->context, fd, spot->path, ZONE_HOOKS, error);
}

static bool visit_in_git(struct scan *scan, const struct spot *spot, struct error *error)
{
    if (holds_git_dirs(spot->name) && S_ISLNK(spot->type))
        walk_add_control(scan, FOUND_PROTECTED, spot);
    if (holds_git_dirs(spot->name))
        return !S_ISDIR(spot->type) || walk_descend(scan, spot, ZONE_GIT_DIRS, error);
    if (strstr(spot->name, SET_ASIDE_SUFFIX))
        walk_add(scan, FOUND_SET_ASIDE, spot);
    /* No event would tell of the submodules that are added behind a link. */
    if (text_equal(spot->name, "index") && S_ISLNK(spot->type))
        visit_git_link(scan, spot);
    if (text_equal(spot->name, "git-crypt") && !tree_is_in_workspace(scan->tree) &&
        !rules_expose(scan->rules, spot->path))
        walk_add(scan, FOUND_HIDDEN, spot);
    /* Only in a sweep: until then the guest may be in the middle of it. */
    int64_t since_ns = spot->zone & ZONE_NEW ? 0 : scan->booted_ns;
    if (scan->hidden_at_boot && sequence_runs_commands(spot->dir_fd, spot->name, since_ns))
        add_unless(scan, false, spot);

    if (text_equal(spot->name, "commondir")) {
        bool is_true = is_true_commondir(spot);
        if (!is_true)
            add_forged(scan, spot);
        if (!is_true || walk_is_new(scan, spot->path))
            return true;
    }
    for (size_t i = 0; i < ARRAY_COUNT(git_controls); i++) {
        enum finding_kind kind = S_ISREG(spot->type) ? git_controls[i].kind : FOUND_PROTECTED;
        if (!text_equal(spot->name, git_controls[i].name))
            continue;
        if (spot->zone & ZONE_NEW)
            return visit_new_control(scan, spot, error);
        walk_add_control(scan, kind, spot);
    }
    return !text_equal(spot->name, "hooks") || watch_hooks(scan, spot, error);
}

/* Git takes any directory with a HEAD, objects and refs for a repository. A guest can turn a
 * working tree into one, by breaking the real .git and planting those beside it. */
void walk_git_head(struct scan *scan, const struct spot *spot)
{
    if (entries_type(spot->dir_fd, GIT_DIR_NAME) != 0)
        walk_add_control(scan, FOUND_GIT_DIR, spot);
    else if (entries_type(spot->dir_fd, "refs") != 0 ||
             entries_type(spot->dir_fd, "commondir") != 0)
        walk_add(scan, FOUND_GIT_DIR, spot);
}

bool walk_git_marker(struct scan *scan, const struct spot *spot, struct error *error)
{
    if (S_ISDIR(spot->type))
        return visit_git_dir(scan, spot, error);
    if (walk_is_new(scan, spot->path)) {
        walk_add(scan, FOUND_GIT_DIR, spot);
        add_unless(scan, newcomer_marker_is_sound(scan, spot->path), spot);
    } else {
        walk_add_control(scan, FOUND_PROTECTED, spot);
    }
    return true;
}

bool walk_git_entry(struct scan *scan, const struct spot *spot, struct error *error)
{
    if (spot->zone & ZONE_NEW_HOOKS)
        add_unless(scan, !S_ISDIR(spot->type) && text_ends_with(spot->name, ".sample"), spot);
    return (!(spot->zone & ZONE_GIT) || visit_in_git(scan, spot, error)) &&
           (!(spot->zone & ZONE_GIT_DIRS) || visit_in_git_dirs(scan, spot, error));
}

bool walk_git_completes_dir(const struct spot *spot)
{
    AUTO_FREE char *dir = relative_parent(spot->path);
    return spot->zone == ZONE_GIT_DIRS && marks_git_dir(spot) && !holds_git_dirs(path_base(dir));
}
