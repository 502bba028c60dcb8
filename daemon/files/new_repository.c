#include "daemon/files/new_repository.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/git_config.h"
#include "daemon/files/repository.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#define MARKER_SIZE_MAX (8 * KIB)

/* Globs for what git's everyday commands write. Git keeps gaining keys that name a program, so the
 * list is of those that do not. A promisor remote is not among them: `git status` may fetch from
 * it.
 */
static const char *const harmless_keys[] = {
    "core.repositoryformatversion",
    "core.filemode",
    "core.bare",
    "core.logallrefupdates",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.symlinks",
    "core.autocrlf",
    "core.eol",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "index.sparse",
    "extensions.objectformat",
    "extensions.refstorage",
    "extensions.worktreeconfig",
    "user.name",
    "user.email",
    "init.defaultbranch",
    "commit.gpgsign",
    "pull.rebase",
    "pull.ff",
    "push.default",
    "push.autosetupremote",
    "gc.auto",
    "advice.*",
    "color.*",
    "lfs.repositoryformatversion",
    "branch.*.remote",
    "branch.*.merge",
    "branch.*.rebase",
    "remote.*.url",
    "remote.*.pushurl",
    "remote.*.fetch",
    "remote.*.mirror",
    "remote.*.tagopt",
    "submodule.active",
    "submodule.*.active",
    "submodule.*.url",
};

bool new_repository_is_data_dir(const char *name)
{
    static const char *const names[] = {"lfs", "logs", "modules", "objects", "refs", "worktrees"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

/* A new string: where a path as git writes it leads from `dir`, going by its text alone. NULL for
 * any other, since a link made later could turn it elsewhere. */
static char *follow_text(const char *dir, const char *text)
{
    const char *down = text + (*text == '/');
    while (*text != '/' && text_after(down, "../"))
        down += strlen("../");
    return path_is_plain(down) ? path_fold(dir, text) : NULL;
}

/* A submodule's working tree names its git directory in turn, unless `git rm` has removed it. */
static bool is_own_worktree(const struct scan *scan, const char *config, const char *value)
{
    AUTO_ERROR struct error error = {0};
    AUTO_REPOSITORY struct repository repository = {0};
    AUTO_FREE char *file = relative_join(scan->tree->source, config);
    AUTO_FREE char *git_dir = path_parent(file);
    AUTO_FREE char *target = follow_text(git_dir, value);
    const struct tree *tree = target ? layout_tree_holding(scan->layout, target) : NULL;
    if (!tree)
        return false;
    AUTO_CLOSE int root_fd = entries_open_dir(AT_FDCWD, tree->source);
    if (repository_open(&repository, root_fd, tree->source, path_within(target, tree->source),
                        &error))
        return text_equal(repository.git_dir, git_dir);
    return entries_type(AT_FDCWD, target) == 0;
}

static bool is_harmless(const struct scan *scan, const char *config, const char *entry)
{
    const char *worktree = text_after(entry, "core.worktree\n");
    if (worktree)
        return is_own_worktree(scan, config, worktree);
    AUTO_FREE char *key = text_slice(entry, strcspn(entry, "\n"));
    for (size_t i = 0; i < ARRAY_COUNT(harmless_keys); i++)
        if (fnmatch(harmless_keys[i], key, 0) == 0)
            return true;
    return false;
}

bool new_repository_read_config(const struct scan *scan, const char *path, struct strlist *harmless)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist entries = {0};
    const struct safe_git *git = matcher_git(scan->matcher, &error);
    if (!git || !git_config_read(git, scan->root_fd, path, &entries, &error))
        return error.code == ERROR_NOT_FOUND;
    for (size_t i = 0; i < entries.count; i++)
        if (is_harmless(scan, path, entries.items[i]))
            strlist_add(harmless, entries.items[i]);
    return harmless->count == entries.count;
}

static bool looks_like_git_dir(const char *dir)
{
    AUTO_FREE char *head = path_join(dir, "HEAD");
    AUTO_FREE char *config = path_join(dir, "config");
    mode_t head_type = entries_type(AT_FDCWD, head), config_type = entries_type(AT_FDCWD, config);
    return (head_type && !S_ISDIR(head_type)) || (config_type && !S_ISDIR(config_type));
}

/* Whether a walk of `git_dir` comes to `target`, as a submodule's or a worktree's directory. */
static bool is_walked(const char *git_dir, const char *target)
{
    const char *inner = path_within(target, git_dir);
    if (!inner || !(text_after(inner, "modules/") || text_after(inner, "worktrees/")))
        return false;
    AUTO_FREE char *dir = text_copy(target);
    while (!text_equal(dir, git_dir)) {
        AUTO_FREE char *below = STEAL(dir);
        const char *name = path_base(below);
        dir = path_parent(below);
        bool is_passed = !text_equal(below, target) &&
                         (text_equal(name, "modules") || text_equal(name, "worktrees"));
        if (S_ISLNK(entries_type(AT_FDCWD, below)) || strstr(name, SET_ASIDE_SUFFIX) ||
            (!is_passed && new_repository_is_data_dir(name) && looks_like_git_dir(dir)))
            return false;
    }
    return true;
}

/* Only a repository above the file will do: that cannot be moved out of sight without it. */
static bool is_kept_above(const struct scan *scan, const char *dir, const char *target)
{
    for (size_t i = 0; i < scan->layout->tree_count; i++) {
        const struct tree *tree = &scan->layout->trees[i];
        if (tree->kind == TREE_GIT && is_walked(tree->source, target))
            return true;
    }
    AUTO_FREE char *above = text_copy(dir);
    while (!text_equal(above, scan->tree->source)) {
        AUTO_FREE char *below = STEAL(above);
        above = path_parent(below);
        AUTO_FREE char *git_dir = path_join(above, GIT_DIR_NAME);
        if (is_walked(git_dir, target))
            return true;
    }
    return false;
}

bool new_repository_marker_is_sound(const struct scan *scan, const char *path)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer text = {0};
    if (!confined_read(scan->root_fd, path, MARKER_SIZE_MAX, &text, &error))
        return error.code == ERROR_NOT_FOUND;
    /* Git follows no other file. It may be one that is still being written. */
    const char *named = text_after(buffer_text(&text), "gitdir: ");
    if (!named)
        return true;

    size_t length = strcspn(named, "\r\n");
    AUTO_FREE char *line = text_slice(named, length);
    AUTO_FREE char *file = relative_join(scan->tree->source, path);
    AUTO_FREE char *dir = path_parent(file);
    AUTO_FREE char *target = follow_text(dir, line);
    return target && named + length + strspn(named + length, "\r\n") == text.data + text.length &&
           is_kept_above(scan, dir, target);
}
