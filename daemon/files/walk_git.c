/* The half of a walk that judges git directories, and the files that lead git to one. */
#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/new_repository.h"
#include "daemon/files/repository.h"
#include "daemon/files/sequence.h"
#include "daemon/files/walk.h"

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

static void add_forged(struct scan *scan, const struct walk_item *item)
{
    findings_add(&scan->findings,
                 (struct finding){FOUND_PLANTED, item->path, item->type, .forged = true});
}

/* For what a new repository would have the host's git run, or look for where no walk goes. */
static void add_unless(struct scan *scan, bool is_harmless, const struct walk_item *item)
{
    if (strstr(item->name, SET_ASIDE_SUFFIX))
        walk_add(scan, FOUND_SET_ASIDE, item);
    else if (!is_harmless && !rules_expose(scan->rules, item->path))
        add_forged(scan, item);
}

static bool has_entry(const struct walk_item *dir, const char *name)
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
static bool is_true_commondir(const struct walk_item *item)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *dir = relative_parent(item->path);
    mode_t head = entries_type(item->dir_fd, "../../HEAD");
    return is_worktree_dir(dir) && head != 0 && !S_ISDIR(head) &&
           confined_read(item->dir_fd, item->name, COMMONDIR_SIZE_MAX, &text, &ignored) &&
           (text.length == 0 || text_equal(text.data, "../..\n"));
}

/* Git in the guest takes a worktree that it cannot see for deleted, and would prune its index. */
static bool is_unseen_worktree(const struct scan *scan, const struct walk_item *item)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *file = relative_join(item->path, "gitdir");
    AUTO_FREE char *dir = relative_join(scan->tree->source, item->path);
    AUTO_FREE char *marker = repository_read_path(scan->root_fd, file, "", dir, &ignored);
    const struct tree *holder = marker ? layout_tree_holding(scan->layout, marker) : NULL;
    return marker && (!holder || tree_is_in_workspace(holder)) &&
           entries_type(AT_FDCWD, marker) != 0;
}

static bool visit_git_dir(struct scan *scan, const struct walk_item *item, struct error *error)
{
    bool is_linked = is_worktree_dir(item->path) && (item->zone & ZONE_GIT_DIRS);
    if (!is_linked || !walk_is_new(scan, item->path))
        walk_add(scan, FOUND_GIT_DIR, item);
    if (is_linked && !walk_is_new(scan, item->path) && is_unseen_worktree(scan, item))
        walk_add_control(scan, FOUND_PROTECTED, item);

    /* A guest can make the directory above a submodule's look like one, so the search goes on. */
    unsigned zone = ZONE_GIT | (is_linked ? 0 : item->zone & ZONE_GIT_DIRS);
    return walk_descend(scan, item, zone | (walk_is_new(scan, item->path) ? ZONE_NEW : 0), error);
}

static bool marks_git_dir(const struct walk_item *item)
{
    return !S_ISDIR(item->type) &&
           (text_equal(item->name, "HEAD") || text_equal(item->name, "config"));
}

static bool holds_git_dirs(const char *name)
{
    return text_equal(name, "modules") || text_equal(name, "worktrees");
}

/* A new link could put a submodule's directory anywhere. `git init` makes one to "testing" for a
 * moment, to learn whether it can. */
static void visit_git_link(struct scan *scan, const struct walk_item *item)
{
    char target[sizeof "testing" + 1] = "";
    if (!walk_is_new(scan, item->path))
        walk_add(scan, FOUND_GIT_DIR, item);
    else if (readlinkat(item->dir_fd, item->name, target, sizeof target - 1) > 0)
        add_unless(scan, text_equal(target, "testing") && !text_equal(item->name, "index"), item);
}

static bool visit_in_git_dirs(struct scan *scan, const struct walk_item *item, struct error *error)
{
    AUTO_FREE char *dir = relative_parent(item->path);
    bool in_git = item->zone & ZONE_GIT;
    if (S_ISLNK(item->type) && !text_equal(item->name, "hooks"))
        visit_git_link(scan, item);
    else if (scan->baseline && !in_git && marks_git_dir(item) && holds_git_dirs(path_base(dir)))
        add_forged(scan, item);
    if (!S_ISDIR(item->type) || (in_git && new_repository_is_data_dir(item->name)) ||
        ((item->zone & ZONE_NEW) && text_equal(item->name, "hooks")))
        return true;
    /* A submodule's name may have slashes in it, so its directory can lie at any depth. */
    if (is_worktree_dir(item->path) || has_entry(item, "config") || has_entry(item, "HEAD"))
        return visit_git_dir(scan, item, error);
    return walk_descend(scan, item, ZONE_GIT_DIRS, error);
}

static bool visit_new_control(struct scan *scan, const struct walk_item *item, struct error *error)
{
    AUTO_STRLIST struct strlist harmless = {0};
    if (text_equal(item->name, "hooks") && S_ISDIR(item->type))
        return walk_descend(scan, item, ZONE_NEW_HOOKS, error);
    add_unless(scan,
               !text_equal(item->name, "hooks") &&
                   new_repository_read_config(scan, item->path, &harmless),
               item);
    return true;
}

/* The user may link a hook to one of the project's scripts at any time. */
static bool watch_hooks(struct scan *scan, const struct walk_item *item, struct error *error)
{
    AUTO_CLOSE int fd = scan->on_directory ? entries_open_dir(item->dir_fd, item->name) : -1;
    return fd < 0 || scan->on_directory(scan->context, fd, item->path, ZONE_HOOKS, error);
}

static bool visit_in_git(struct scan *scan, const struct walk_item *item, struct error *error)
{
    if (holds_git_dirs(item->name) && S_ISLNK(item->type))
        walk_add_control(scan, FOUND_PROTECTED, item);
    if (holds_git_dirs(item->name))
        return !S_ISDIR(item->type) || walk_descend(scan, item, ZONE_GIT_DIRS, error);
    if (strstr(item->name, SET_ASIDE_SUFFIX))
        walk_add(scan, FOUND_SET_ASIDE, item);
    /* No event would tell of the submodules that are added behind a link. */
    if (text_equal(item->name, "index") && S_ISLNK(item->type))
        visit_git_link(scan, item);
    if (text_equal(item->name, "git-crypt") && !tree_is_in_workspace(scan->tree) &&
        !rules_expose(scan->rules, item->path))
        walk_add(scan, FOUND_HIDDEN, item);
    /* Only in a sweep: until then the guest may be in the middle of it. */
    int64_t since_ns = item->zone & ZONE_NEW ? 0 : scan->booted_ns;
    if (scan->hidden_at_boot && sequence_runs_commands(item->dir_fd, item->name, since_ns))
        add_unless(scan, false, item);

    if (text_equal(item->name, "commondir")) {
        bool is_true = is_true_commondir(item);
        if (!is_true)
            add_forged(scan, item);
        if (!is_true || walk_is_new(scan, item->path))
            return true;
    }
    for (size_t i = 0; i < ARRAY_COUNT(git_controls); i++) {
        enum finding_kind kind = S_ISREG(item->type) ? git_controls[i].kind : FOUND_PROTECTED;
        if (!text_equal(item->name, git_controls[i].name))
            continue;
        if (item->zone & ZONE_NEW)
            return visit_new_control(scan, item, error);
        walk_add_control(scan, kind, item);
    }
    return !text_equal(item->name, "hooks") || watch_hooks(scan, item, error);
}

/* Git takes any directory with a HEAD, objects and refs for a repository. A guest can turn a
 * working tree into one, by breaking the real .git and planting those beside it. */
void walk_git_head(struct scan *scan, const struct walk_item *item)
{
    if (entries_type(item->dir_fd, GIT_DIR_NAME) != 0)
        walk_add_control(scan, FOUND_GIT_DIR, item);
    else if (entries_type(item->dir_fd, "refs") != 0 ||
             entries_type(item->dir_fd, "commondir") != 0)
        walk_add(scan, FOUND_GIT_DIR, item);
}

bool walk_git_marker(struct scan *scan, const struct walk_item *item, struct error *error)
{
    if (S_ISDIR(item->type))
        return visit_git_dir(scan, item, error);
    if (walk_is_new(scan, item->path)) {
        walk_add(scan, FOUND_GIT_DIR, item);
        add_unless(scan, new_repository_marker_is_sound(scan, item->path), item);
    } else {
        walk_add_control(scan, FOUND_PROTECTED, item);
    }
    return true;
}

bool walk_git_entry(struct scan *scan, const struct walk_item *item, struct error *error)
{
    if (item->zone & ZONE_NEW_HOOKS)
        add_unless(scan, !S_ISDIR(item->type) && text_ends_with(item->name, ".sample"), item);
    return (!(item->zone & ZONE_GIT) || visit_in_git(scan, item, error)) &&
           (!(item->zone & ZONE_GIT_DIRS) || visit_in_git_dirs(scan, item, error));
}

bool walk_git_completes_dir(const struct walk_item *item)
{
    AUTO_FREE char *dir = relative_parent(item->path);
    return item->zone == ZONE_GIT_DIRS && marks_git_dir(item) && !holds_git_dirs(path_base(dir));
}
