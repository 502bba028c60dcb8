/* Whether git tracks a file that would otherwise be hidden.
 *
 * A guest can write the index, and so could claim any file and read it after the next boot. Once a
 * guest has had the tree, a new claim counts only if the index has the file's very contents: then
 * whoever made it knew them already. */
#include "common/confined.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/git_config.h"
#include "daemon/files/index_line.h"
#include "daemon/files/repository.h"
#include "daemon/files/scan_steps.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    PATHSPECS_MAX = 64 /* with more, it is quicker to list the whole index */
};
#define PROVEN_FILE_MAX (16 * MIB)

/* One repository's answers. */
struct index {
    const struct strlist *asked; /* sorted; with none, all of the submodules are listed */
    struct safe_git git;
    struct strlist
        entries; /* sorted, at or below those: each a path, a NUL and its object's name */
    struct strlist gitlinks;
    char *file;
    char *worktree; /* in full: where core.worktree has it lie, or NULL */
};

static void index_clear(struct index *index)
{
    safe_git_clear(&index->git);
    strlist_clear(&index->entries);
    strlist_clear(&index->gitlinks);
    memory_release(&index->file);
    memory_release(&index->worktree);
}

static bool is_asked(const struct index *index, const char *path)
{
    AUTO_FREE char *above = text_copy(path);
    while (!sorted_has(index->asked, above)) {
        char *slash = strrchr(above, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

static void take_line(void *context, const char *text)
{
    struct index *index = context;
    AUTO_INDEX_LINE struct index_line line = {0};
    if (!index_line_parse(&line, text))
        return;
    if (line.is_gitlink)
        strlist_add(&index->gitlinks, line.path);
    if (!is_asked(index, line.path))
        return;
    AUTO_BUFFER struct buffer entry = {0};
    buffer_add(&entry, line.path, strlen(line.path) + 1);
    buffer_add_text(&entry, line.object);
    strlist_take(&index->entries, buffer_steal(&entry));
}

/* Git looks for the shared part of a split index in the repository that it runs in. */
static bool link_shared_indexes(const struct index *index, const char *git_dir, struct error *error)
{
    AUTO_STRLIST struct strlist names = {0};
    if (!file_list(AT_FDCWD, git_dir, &names, error))
        return error_forgive(error, ERROR_NOT_FOUND);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *file = path_join(git_dir, names.items[i]);
        AUTO_FREE char *link = text_printf("%s/.git/%s", index->git.dir, names.items[i]);
        if (text_after(names.items[i], "sharedindex.") && S_ISREG(entries_type(AT_FDCWD, file)) &&
            symlink(file, link) < 0)
            return error_errno(error, "cannot make %s", link);
    }
    return true;
}

/* Line by line, so that an index of any size will do. One that git rejects tracks nothing. */
static bool list_index(struct index *index, const struct repository *repository,
                       struct error *error)
{
    AUTO_GIT_COMMAND struct git_command command;
    git_command_init(&command, &index->git);
    STRLIST_ADD(&command.argv, "--literal-pathspecs", "ls-files", "--stage", "--");
    if (index->asked->count <= PATHSPECS_MAX)
        strlist_extend(&command.argv, index->asked);
    command.spec.on_line = take_line;
    command.spec.context = index;
    strlist_printf(&command.env, "GIT_INDEX_FILE=%s/index", repository->git_dir);
    /* A sparse index is expanded from the repository's trees. */
    strlist_printf(&command.env, "GIT_OBJECT_DIRECTORY=%s/objects", repository->common_dir);

    CLEANUP(child_result_clear) struct child_result result = {0};
    return child_run(&command.spec, &result, error) ||
           error_wrap(error, "cannot read %s/index", repository->git_dir);
}

static bool read_index(struct scan *scan, const char *worktree, struct index *index,
                       struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_REPOSITORY struct repository repository = {0};
    if (!repository_open(&repository, scan->root_fd, scan->tree->source, worktree, &ignored))
        return true;
    index->file = path_join(repository.git_dir, "index");
    AUTO_FREE char *config_file = path_join(repository.common_dir, "config");
    if (!S_ISREG(entries_type(AT_FDCWD, index->file)) ||
        !layout_tree_holding(scan->layout, config_file))
        return true;
    const struct strlist *config = scan_config(scan, config_file, error);
    if (!config)
        return false;

    const char *elsewhere = git_config_get(config, "core.worktree");
    if (elsewhere)
        index->worktree = path_resolve(elsewhere, repository.git_dir, NULL, &ignored);

    AUTO_FREE char *dir = path_join(scan->layout->scratch_dir, "index");
    return safe_git_init(&index->git, scan->layout->git, dir, git_config_is_sha256(config),
                         error) &&
           link_shared_indexes(index, repository.git_dir, error) &&
           list_index(index, &repository, error);
}

/* Git writes no such path in an index, but follows one that it reads there. */
static bool is_forged_gitlink(const char *path)
{
    AUTO_FREE char *enclosed = text_printf("/%s/", path);
    return !path_is_plain(path) || strstr(enclosed, "/" GIT_DIR_NAME "/");
}

bool tracked_learn_gitlinks(struct scan *scan, const char *worktree, struct error *error)
{
    CLEANUP(index_clear) struct index index = {.asked = &(struct strlist){0}};
    /* A configuration that is no plain file, or is too large, is planted: the scan goes on. */
    if (!read_index(scan, worktree, &index, error))
        return error_forgive(error, ERROR_REFUSED) || error_forgive(error, ERROR_LIMIT);
    const char *start = index.worktree ? path_within(index.worktree, scan->tree->source) : NULL;
    for (size_t i = 0; i < index.gitlinks.count; i++) {
        AUTO_FREE char *path = relative_join(start ? start : worktree, index.gitlinks.items[i]);
        const char *file = path_within(index.file, scan->tree->source);
        if (!is_forged_gitlink(index.gitlinks.items[i]))
            sorted_add(&scan->gitlinks, path);
        else if (file)
            findings_add(&scan->findings,
                         (struct finding){FOUND_PLANTED, (char *)file, S_IFREG, .forged = true});
    }
    return true;
}

/* An empty file proves nothing: it is what the guest sees of any hidden one. */
static bool has_contents(struct scan *scan, const struct index *index, const char *path,
                         const char *object)
{
    AUTO_ERROR struct error ignored = {0};
    CLEANUP(buffer_wipe) struct buffer contents = {0};
    AUTO_BUFFER struct buffer name = {0};
    AUTO_GIT_COMMAND struct git_command command;
    git_command_init(&command, &index->git);
    STRLIST_ADD(&command.argv, "hash-object", "--no-filters", "--stdin");
    command.spec.input = &contents;
    return confined_read(scan->root_fd, path, PROVEN_FILE_MAX, &contents, &ignored) &&
           contents.length > 0 && child_check(&command.spec, &name, &ignored) && name.data &&
           text_equal(text_trim(name.data), object);
}

static void settle(struct scan *scan, const struct index *index, struct finding *finding,
                   const char *inner, bool wary)
{
    bool is_directory = S_ISDIR(finding->type);
    AUTO_FREE char *key = text_printf("%s%s", inner, is_directory ? "/" : "");
    size_t place = sorted_place(&index->entries, key);
    const char *entry = place < index->entries.count ? index->entries.items[place] : "";
    if (is_directory ? !text_after(entry, key) : !text_equal(entry, key))
        return;

    /* Opening a directory shows only the names in it, since each file must then pass by itself. A
     * link shows only where it leads, and what is there stays hidden. */
    if (finding->kind == FOUND_HIDDEN && !finding->by_default)
        finding->tracked = true;
    else if (!wary || !S_ISREG(finding->type) || sorted_has(&scan->tree->tracked, finding->path) ||
             has_contents(scan, index, finding->path, entry + strlen(entry) + 1))
        sorted_add(&scan->tracked, finding->path);
}

static bool is_unsettled(const struct scan *scan, const struct finding *finding)
{
    /* Only a copy would miss the tracked files of a directory that is passed over. */
    if (finding->kind == FOUND_DEPENDENCIES || finding->kind == FOUND_CACHE)
        return scan->lists_files && !sorted_has(&scan->settled, finding->path);
    return finding->kind == FOUND_HIDDEN &&
           (!finding->by_default || !sorted_has(&scan->settled, finding->path));
}

/* Settles each of the findings whose working tree is the same as that of the one at `first`. */
static bool settle_repository(struct scan *scan, struct findings *findings, char **worktrees,
                              size_t first, bool wary, struct error *error)
{
    AUTO_FREE char *worktree = text_copy(worktrees[first]);
    size_t prefix = *worktree ? strlen(worktree) + 1 : 0;
    AUTO_STRLIST struct strlist paths = {0};
    for (size_t i = first; i < findings->count; i++)
        if (text_equal(worktrees[i], worktree))
            strlist_add(&paths, findings->items[i].path + prefix);
    strlist_sort(&paths);

    CLEANUP(index_clear) struct index index = {.asked = &paths};
    if (!read_index(scan, worktree, &index, error))
        return false;
    for (size_t i = first; i < findings->count; i++) {
        if (!text_equal(worktrees[i], worktree))
            continue;
        settle(scan, &index, &findings->items[i], findings->items[i].path + prefix, wary);
        sorted_add(&scan->settled, findings->items[i].path);
        memory_release(&worktrees[i]);
    }
    return true;
}

bool tracked_learn(struct scan *scan, struct findings *findings, bool wary, struct error *error)
{
    AUTO_FREE char **worktrees = memory_new((findings->count + 1) * sizeof *worktrees);
    for (size_t i = 0; i < findings->count; i++)
        if (scan->tree->kind == TREE_FILES && is_unsettled(scan, &findings->items[i]))
            worktrees[i] = repository_worktree_of(scan->root_fd, findings->items[i].path);

    bool learned = true;
    for (size_t i = 0; i < findings->count; i++) {
        if (learned && worktrees[i])
            learned = settle_repository(scan, findings, worktrees, i, wary, error);
        memory_release(&worktrees[i]);
    }
    return learned;
}
