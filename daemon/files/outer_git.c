#include "daemon/files/outer_git.h"

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/git_config.h"
#include "daemon/files/repository.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool worktree_names(const struct repository *repository, int git_fd, const char *root)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *marker = path_join(root, GIT_DIR_NAME);
    AUTO_FREE char *named =
        repository_read_path(git_fd, "gitdir", "", repository->git_dir, &ignored);
    return text_equal(named, marker);
}

static bool submodule_names(const struct repository *repository, int git_fd, const char *root,
                            const char *git_program, const char *scratch_dir)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_SAFE_GIT struct safe_git git = {0};
    AUTO_STRLIST struct strlist config = {0};
    if (!safe_git_init(&git, git_program, scratch_dir, false, &ignored) ||
        !git_config_read(&git, git_fd, "config", &config, &ignored))
        return false;
    const char *worktree = git_config_get(&config, "core.worktree");
    AUTO_FREE char *named =
        worktree ? path_resolve(worktree, repository->git_dir, NULL, &ignored) : NULL;
    return text_equal(named, root);
}

static bool names_root(const struct repository *repository, const char *root,
                       const char *git_program, const char *scratch_dir)
{
    AUTO_CLOSE int common_fd = entries_open_dir(AT_FDCWD, repository->common_dir);
    AUTO_CLOSE int git_fd = entries_open_dir(AT_FDCWD, repository->git_dir);
    if (git_fd < 0 || common_fd < 0 || entries_type(common_fd, "HEAD") == 0 ||
        entries_type(common_fd, "objects") == 0 || path_within(repository->git_dir, root))
        return false;
    return text_equal(repository->git_dir, repository->common_dir)
               ? submodule_names(repository, git_fd, root, git_program, scratch_dir)
               : worktree_names(repository, git_fd, root);
}

char *outer_git_find(const char *root, const char *git_program, const char *scratch_dir,
                     struct error *error)
{
    AUTO_REPOSITORY struct repository repository = {0};
    AUTO_CLOSE int root_fd = entries_open_dir(AT_FDCWD, root);
    if (root_fd < 0) {
        error_errno(error, "cannot open %s", root);
        return NULL;
    }
    if (!repository_open(&repository, root_fd, root, "", error))
        return NULL;

    if (path_within(repository.common_dir, root))
        error_set(error, ERROR_NOT_FOUND, "%s holds its own git directory", root);
    else if (path_within(root, repository.common_dir))
        error_set(error, ERROR_REFUSED, "it lies inside its own git directory, %s",
                  repository.common_dir);
    else if (!names_root(&repository, root, git_program, scratch_dir))
        error_set(error, ERROR_REFUSED,
                  "its .git names %s, which does not name it in turn; if it has moved, run `git "
                  "worktree repair` in it",
                  repository.git_dir);
    else
        return STEAL(repository.common_dir);
    return NULL;
}
