#include "daemon/changes/copy.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/copy_files.h"
#include "daemon/files/entries.h"
#include "daemon/files/git_config.h"
#include "daemon/files/repository.h"

#include <fcntl.h>

/* One tree while it is being copied. */
struct job {
    struct copier *copier;
    struct scan *scan;
    int to_fd;
    struct strlist git_dirs; /* these two are sorted */
    struct strlist withheld; /* hidden files, and configurations as the host has them */
    struct strlist extra;    /* to be copied, but no part of the review */
};

static void job_clear(struct job *job)
{
    fd_close(&job->to_fd);
    strlist_clear(&job->git_dirs);
    strlist_clear(&job->withheld);
    strlist_clear(&job->extra);
}

static bool list_all(struct job *job, const char *dir, struct error *error);

static bool add_layer(struct job *job, const char *path, struct error *error)
{
    struct copier *copier = job->copier;
    if (!copier->uses_layers)
        return list_all(job, path, error);

    AUTO_FREE char *source = path_join(job->scan->tree->source, path);
    AUTO_FREE char *layer = text_printf("%s/layers/%zu", copier->dir, copier->trees.tree_count);
    AUTO_FREE char *upper = path_join(layer, "upper");
    AUTO_FREE char *work = path_join(layer, "work");
    strlist_add(&job->extra, path);
    layout_add(&copier->trees, TREE_OVERLAY, source, source)->layer = STEAL(layer);
    return file_make_dirs(upper, 0755, error) && file_make_dirs(work, 0700, error);
}

/* The guest's own objects are then the only ones in its directory, which makes them easy to find.
 */
static bool lend_objects(struct job *job, const char *path, struct error *error)
{
    struct layout *trees = &job->copier->trees;
    AUTO_FREE char *source = path_join(job->scan->tree->source, path);
    AUTO_FREE char *guest = text_printf(LAYOUT_GUEST_DIR "/objects/%zu", trees->tree_count);
    layout_add(trees, TREE_PLAIN, source, guest)->read_only = true;

    AUTO_FREE char *alternates = path_join(path, "info/alternates");
    AUTO_BUFFER struct buffer line = {0};
    buffer_printf(&line, "%s\n", guest);
    return confined_replace(job->to_fd, alternates, &line, 0644, error);
}

static bool list_entry(struct job *job, const char *dir, const struct entry *entry,
                       struct error *error)
{
    AUTO_FREE char *path = relative_join(dir, entry->name);
    bool in_git_dir = sorted_has(&job->git_dirs, dir);
    if (sorted_has(&job->withheld, path) || (in_git_dir && text_ends_with(path, ".lock")))
        return true;
    if (!S_ISDIR(entry->type)) {
        strlist_take(&job->extra, STEAL(path));
        return true;
    }
    if (in_git_dir && text_equal(entry->name, "reftable"))
        return error_set(
            error, ERROR_UNSUPPORTED,
            "%s keeps its branches in a reftable, from which brig cannot bring commits "
            "back; `git refs migrate --ref-format=files` converts it",
            dir);
    if (in_git_dir && text_equal(entry->name, "objects"))
        return lend_objects(job, path, error);
    if (in_git_dir && text_equal(entry->name, "lfs"))
        return add_layer(job, path, error);
    return list_all(job, path, error);
}

static bool list_all(struct job *job, const char *dir, struct error *error)
{
    AUTO_ENTRIES struct entries entries = {0};
    if (!relative_check_depth(dir, error))
        return false;
    AUTO_CLOSE int fd = confined_open_dir(job->scan->root_fd, dir, false, error);
    if (fd < 0 || !entries_read(&entries, fd, dir, error))
        return error_forgive(error, ERROR_NOT_FOUND);
    if (*dir)
        strlist_add(&job->extra, dir);
    for (size_t i = 0; i < entries.count; i++)
        if (!list_entry(job, dir, &entries.items[i], error))
            return false;
    return true;
}

static bool write_config(struct job *job, const char *path, struct error *error)
{
    AUTO_FREE char *file = relative_join(job->scan->tree->source, path);
    const struct strlist *host = scan_config(job->scan, file, error);
    if (!host)
        return false;
    AUTO_STRLIST struct strlist entries = {0};
    AUTO_BUFFER struct buffer text = {0};
    git_config_add_public(&entries, host);
    git_config_write(&entries, &text);
    return confined_replace(job->to_fd, path, &text, 0644, error);
}

static void note_findings(struct job *job)
{
    const struct findings *findings = &job->scan->findings;
    if (job->scan->tree->kind == TREE_GIT)
        strlist_add(&job->git_dirs, "");
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (finding->kind == FOUND_GIT_DIR && S_ISDIR(finding->type))
            strlist_add(&job->git_dirs, finding->path);
        if (finding->kind == FOUND_HIDDEN || finding->kind == FOUND_CONFIG)
            strlist_add(&job->withheld, finding->path);
    }
}

static bool handle_finding(struct job *job, const struct finding *finding, struct error *error)
{
    if (finding->kind == FOUND_CONFIG)
        return write_config(job, finding->path, error);
    if (finding->kind == FOUND_DEPENDENCIES)
        return add_layer(job, finding->path, error);
    /* The other git directories lie inside these. */
    if (finding->kind == FOUND_GIT_DIR && text_equal(path_base(finding->path), GIT_DIR_NAME) &&
        S_ISDIR(finding->type))
        return list_all(job, finding->path, error);
    return true;
}

/* A link may lead to a file that the walk had already listed. */
static void list_visible(const struct job *job, struct strlist *paths)
{
    const struct strlist *files = &job->scan->files;
    for (size_t i = 0; i < files->count; i++)
        if (!sorted_has(&job->withheld, files->items[i]))
            strlist_add(paths, files->items[i]);
}

bool copy_tree(struct copier *copier, struct scan *scan, const char *name, struct base *base,
               struct error *error)
{
    AUTO_FREE char *to = path_join(copier->dir, name);
    if (!file_make_dirs(to, 0755, error))
        return false;
    CLEANUP(job_clear) struct job job = {copier, scan, entries_open_dir(AT_FDCWD, to)};
    if (job.to_fd < 0)
        return error_errno(error, "cannot open %s", to);

    note_findings(&job);
    AUTO_STRLIST struct strlist visible = {0};
    list_visible(&job, &visible);
    if (!copy_files(scan->root_fd, job.to_fd, &visible, base, error) ||
        (scan->tree->kind == TREE_GIT && !list_all(&job, "", error)))
        return false;
    for (size_t i = 0; i < scan->findings.count; i++)
        if (!handle_finding(&job, &scan->findings.items[i], error))
            return false;
    return copy_files(scan->root_fd, job.to_fd, &job.extra, NULL, error);
}
