#include "daemon/files/safe_git.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>

enum {
    GIT_TIMEOUT_MS = 20000
};

char *safe_git_find(const struct strlist *env, struct error *error)
{
    AUTO_FREE char *git = program_find("git", "git", NULL, error);

    if (!git && error_forgive(error, ERROR_UNAVAILABLE))
        git = program_find("git", "git", env, error);
    return git ? path_resolve(git, NULL, NULL, error) : NULL;
}

static bool write_text(int dir_fd, const char *path, const char *text, struct error *error)
{
    AUTO_CLOSE int fd = confined_open(dir_fd, path, O_WRONLY | O_CREAT, 0600, error);
    return fd >= 0 && fd_write_all(fd, text, strlen(text), error);
}

bool safe_git_init(struct safe_git *git, const char *program, const char *dir, bool sha256,
                   struct error *error)
{
    *git = (struct safe_git){program, text_copy(dir)};
    if (!file_remove_tree(AT_FDCWD, dir, error) || !file_make_dirs(dir, 0700, error))
        return false;
    AUTO_CLOSE int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || mkdirat(fd, ".git", 0700) < 0 || mkdirat(fd, ".git/objects", 0700) < 0 ||
        mkdirat(fd, ".git/refs", 0700) < 0)
        return error_errno(error, "cannot make a repository in %s", dir);
    return write_text(fd, ".git/HEAD", "ref: refs/heads/unborn\n", error) &&
           (!sha256 || write_text(fd, ".git/config",
                                  "[core]\nrepositoryFormatVersion = 1\n"
                                  "[extensions]\nobjectFormat = sha256\n",
                                  error));
}

void safe_git_clear(struct safe_git *git)
{
    AUTO_ERROR struct error ignored = {0};
    if (git->dir)
        file_remove_tree(AT_FDCWD, git->dir, &ignored);
    memory_release(&git->dir);
}

void git_command_init(struct git_command *command, const struct safe_git *git)
{
    *command = (struct git_command){
        .spec = {.argv = &command->argv,
                 .env = &command->env,
                 .cwd = git->dir,
                 .timeout_ms = GIT_TIMEOUT_MS},
    };
    strlist_add(&command->argv, git->program);
    /* Without HOME, git finds no configuration, attributes or ignore file of the user's either. */
    STRLIST_ADD(&command->env, "GIT_DIR=.git", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
                "GIT_OPTIONAL_LOCKS=0", "GIT_FLUSH=1", "LC_ALL=C", "PATH=/usr/bin:/bin");
}

void git_command_clear(struct git_command *command)
{
    strlist_clear(&command->argv);
    strlist_clear(&command->env);
}

void git_split_output(const struct buffer *output, struct strlist *pieces)
{
    for (size_t at = 0; at < output->length; at += strlen(output->data + at) + 1)
        strlist_add(pieces, output->data + at);
}
