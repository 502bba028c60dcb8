#include "daemon/files/repository.h"

#include "common/confined.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"

#include <string.h>

#define PATH_FILE_MAX (8 * KIB)

char *repository_worktree_of(int root_fd, const char *path)
{
    AUTO_FREE char *dir = relative_parent(path);
    AUTO_FREE char *marker = relative_join(dir, GIT_DIR_NAME);
    if (entries_type(root_fd, marker) != 0)
        return STEAL(dir);
    return *dir ? repository_worktree_of(root_fd, dir) : NULL;
}

char *repository_read_path(int root_fd, const char *path, const char *prefix, const char *dir,
                           struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!confined_read(root_fd, path, PATH_FILE_MAX, &text, error))
        return NULL;
    const char *named = text_after(buffer_text(&text), prefix);
    size_t length = named ? strcspn(named, "\r\n") : 0;
    if (length == 0) {
        error_set(error, ERROR_INVALID, "%s names no git directory", path);
        return NULL;
    }
    AUTO_FREE char *line = text_printf("%s%.*s", *named == '/' ? "" : "./", (int)length, named);
    return path_resolve(line, dir, NULL, error);
}

bool repository_open(struct repository *repository, int root_fd, const char *root,
                     const char *worktree, struct error *error)
{
    AUTO_FREE char *marker = relative_join(worktree, GIT_DIR_NAME);
    AUTO_FREE char *dir = relative_join(root, worktree);
    struct stat status;
    if (!confined_stat(root_fd, marker, &status, error))
        return false;
    repository->git_dir = S_ISREG(status.st_mode)
                              ? repository_read_path(root_fd, marker, "gitdir: ", dir, error)
                              : path_resolve(GIT_DIR_NAME, dir, NULL, error);
    if (!repository->git_dir)
        return false;

    /* Git reads this from the file "commondir", which is only ever "../.." unless it is forged. */
    AUTO_FREE char *parent = path_parent(repository->git_dir);
    bool is_linked = !S_ISDIR(status.st_mode) && text_equal(path_base(parent), "worktrees");
    repository->common_dir = is_linked ? path_parent(parent) : text_copy(repository->git_dir);
    return true;
}

void repository_clear(struct repository *repository)
{
    memory_release(&repository->git_dir);
    memory_release(&repository->common_dir);
}
