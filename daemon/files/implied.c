/* What a finding leads to: a link's target, a file's other names, and the hooks and further files
 * that a git configuration names. */
#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/git_config.h"
#include "daemon/files/repository.h"
#include "daemon/files/scan_steps.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

enum {
    IMPLIED_MAX = 1000,
    INCLUDES_MAX = 64, /* the files that make up one repository's configuration */
};

/* Below the user's home. A relative core.hooksPath in one applies to every repository. */
static const char *const user_configs[] = {"~/.gitconfig", "~/.config/git/config"};

static void imply(struct scan *scan, enum finding_kind kind, const char *file)
{
    const char *path = file ? path_within(file, scan->tree->source) : NULL;
    if (!path || !*path || scan->implied.count > IMPLIED_MAX)
        return;
    for (size_t i = 0; i < scan->implied.count; i++)
        if (scan->implied.items[i].kind == kind && text_equal(scan->implied.items[i].path, path))
            return;
    findings_add(&scan->implied, (struct finding){kind, (char *)path});
}

/* The way to a protected file is protected too, since a guest could turn any link on it. `scan` is
 * NULL on the way to any other. */
static bool protect_link(void *scan, const char *place, bool is_link)
{
    if (scan && is_link)
        imply(scan, FOUND_PROTECTED, place);
    return true;
}

/* Implies what `name` leads to, and returns that in full, or NULL. */
static char *follow_path(struct scan *scan, enum finding_kind kind, const char *dir,
                         const char *name)
{
    char *file = path_trace(dir, name, protect_link, kind == FOUND_PROTECTED ? scan : NULL);
    imply(scan, kind, file);
    return file;
}

static void follow_link(struct scan *scan, enum finding_kind kind, const char *path)
{
    AUTO_FREE char *link = relative_join(scan->tree->source, path);
    AUTO_FREE char *dir = path_parent(link);
    AUTO_FREE char *target = path_read_link(AT_FDCWD, link);
    AUTO_FREE char *file = target ? follow_path(scan, kind, dir, target) : NULL;
}

void implied_learn_entry(struct scan *scan, const char *dir, const char *name)
{
    if (!sorted_has(&scan->hook_dirs, dir))
        return;
    AUTO_FREE char *path = relative_join(dir, name);
    follow_link(scan, FOUND_PROTECTED, path);
}

/* A hook is often a link to a script among the project's files. */
static void follow_links_in(struct scan *scan, const char *dir)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_ENTRIES struct entries entries = {0};
    AUTO_CLOSE int fd = confined_open_dir(scan->root_fd, dir, false, &ignored);
    if (fd < 0 || !entries_read(&entries, fd, dir, &ignored))
        return;
    sorted_add(&scan->hook_dirs, dir);
    for (size_t i = 0; i < entries.count; i++)
        if (S_ISLNK(entries.items[i].type))
            implied_learn_entry(scan, dir, entries.items[i].name);
}

/* For a path as a git configuration has it. */
static char *follow_value(struct scan *scan, const char *dir, const char *value)
{
    const char *home = scan->layout->home, *in_home = text_after(value, "~/");
    if (in_home && !home)
        return NULL;
    AUTO_FREE char *name = in_home ? path_join(home, in_home) : text_copy(value);
    return follow_path(scan, FOUND_PROTECTED, dir, name);
}

static void add_file(struct strlist *files, char *file)
{
    AUTO_FREE char *owned = file;
    if (file && files->count < INCLUDES_MAX)
        strlist_add_unique(files, file);
}

/* Follows each value, whichever one git would settle on. What it includes is added to `files`. */
static void follow_entry(struct scan *scan, const char *entry, const char *dir,
                         const char *worktree, struct strlist *files)
{
    const char *monitor = text_after(entry, "core.fsmonitor\n");
    const char *program = text_after(entry, "core.hookspath\n");
    if (monitor && strchr(monitor, '/'))
        program = monitor;
    AUTO_FREE char *file = program && *program ? follow_value(scan, worktree, program) : NULL;
    if (fnmatch("include*.path\n*", entry, 0) == 0)
        add_file(files, follow_value(scan, dir, strchr(entry, '\n') + 1));
}

/* `worktree` is where git runs the hooks, and so where a relative path to them starts. Git cannot
 * obey a file that it cannot read either. */
static void follow_repository(struct scan *scan, const struct repository *repository,
                              const char *worktree)
{
    AUTO_STRLIST struct strlist files = {0};
    add_file(&files, path_join(repository->common_dir, "config"));
    add_file(&files, path_join(repository->git_dir, "config.worktree"));
    for (size_t i = 0; i < ARRAY_COUNT(user_configs); i++)
        add_file(&files, follow_value(scan, worktree, user_configs[i]));

    for (size_t i = 0; i < files.count; i++) {
        AUTO_ERROR struct error ignored = {0};
        AUTO_FREE char *dir = path_parent(files.items[i]);
        const struct strlist *entries = scan_config(scan, files.items[i], &ignored);
        for (size_t j = 0; entries && j < entries->count; j++)
            follow_entry(scan, entries->items[j], dir, worktree, &files);
    }
}

static bool follow_config(struct scan *scan, const char *path, struct error *error)
{
    AUTO_FREE char *file = relative_join(scan->tree->source, path);
    const struct strlist *entries = scan_config(scan, file, error);
    if (!entries)
        return false;

    AUTO_FREE char *git_dir = path_parent(file);
    const char *named = git_config_get(entries, "core.worktree");
    if (!named)
        named = text_equal(path_base(git_dir), GIT_DIR_NAME) ? ".." : ".";
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *worktree = path_resolve(named, git_dir, NULL, &ignored);
    follow_repository(scan, &(struct repository){git_dir, git_dir}, worktree ? worktree : git_dir);
    return true;
}

/* The working tree of a linked worktree or a submodule obeys a configuration outside it. */
static void follow_marker(struct scan *scan, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_REPOSITORY struct repository repository = {0};
    AUTO_FREE char *dir = relative_parent(path);
    AUTO_FREE char *worktree = relative_join(scan->tree->source, dir);
    if (repository_open(&repository, scan->root_fd, scan->tree->source, dir, &ignored))
        follow_repository(scan, &repository, worktree);
}

/* Git may track a link such as .env, but that says nothing of the file that it leads to. */
static bool follow(struct scan *scan, const struct finding *finding, struct error *error)
{
    bool is_tracked = finding->by_default && sorted_has(&scan->tracked, finding->path);
    if (finding->kind == FOUND_CONFIG)
        return follow_config(scan, finding->path, error);
    if (S_ISLNK(finding->type) && finding->kind <= FOUND_PROTECTED)
        follow_link(scan, finding->kind, finding->path);
    else if (finding->kind == FOUND_HIDDEN && S_ISREG(finding->type) && !is_tracked)
        secret_copies_note(&scan->copies, scan->root_fd, finding->path);
    else if (finding->kind == FOUND_PROTECTED && S_ISDIR(finding->type))
        follow_links_in(scan, finding->path);
    else if (finding->kind == FOUND_PROTECTED && text_equal(path_base(finding->path), GIT_DIR_NAME))
        follow_marker(scan, finding->path);
    return true;
}

bool implied_learn(struct scan *scan, struct error *error)
{
    for (size_t i = 0; i < scan->findings.count; i++)
        if (!follow(scan, &scan->findings.items[i], error) && !scan_presses_on(scan, error))
            return false;
    if (!scan->baseline)
        scan->implied_at_boot = scan->implied.count;
    if (scan->implied.count <= IMPLIED_MAX)
        return true;
    error_set(error, ERROR_LIMIT,
              "more than %d hidden or protected files are links; remove some, or lift a directory "
              "of them with --expose",
              IMPLIED_MAX);
    return scan_presses_on(scan, error);
}
