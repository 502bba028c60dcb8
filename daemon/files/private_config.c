#include "daemon/files/private_config.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/git_config.h"
#include "daemon/files/repository.h"
#include "daemon/lib/stored.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#define EXCLUDES_SUFFIX ".exclude"
#define BASE_DIR "git-base" /* the host's entries, as each copy last saw them */

static const struct stored_format base_format = {.version = 1, .makes_dir = true};

/* A file name for a path, by FNV-1a. A collision could only confuse the guest's own git. */
static char *name_for(const char *config_file)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *c = config_file; *c; c++)
        hash = (hash ^ (unsigned char)*c) * UINT64_C(0x100000001b3);
    return text_printf("%016" PRIx64, hash);
}

static int open_dir(const char *sandbox_dir, struct error *error)
{
    AUTO_FREE char *dir = layout_path(sandbox_dir, PRIVATE_CONFIG_DIR);
    int fd = entries_open_dir(AT_FDCWD, dir);
    if (fd < 0)
        error_errno(error, "cannot open %s", dir);
    return fd;
}

bool private_config_prepare(const char *sandbox_dir, struct error *error)
{
    AUTO_FREE char *dir = layout_path(sandbox_dir, PRIVATE_CONFIG_DIR);
    AUTO_STRLIST struct strlist names = {0};
    if (!file_make_dirs(dir, 0755, error) || !file_list(AT_FDCWD, dir, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir, names.items[i]);
        if (strchr(names.items[i], '.') && !file_remove_tree(AT_FDCWD, path, error))
            return false;
    }
    return true;
}

/* Whatever the guest has put in a copy's place is dropped. */
static bool write_copy(int dir_fd, const char *name, const struct strlist *entries,
                       struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    git_config_write(entries, &text);
    return (S_ISREG(entries_type(dir_fd, name)) || file_remove_tree(dir_fd, name, error)) &&
           confined_replace(dir_fd, name, &text, 0644, error);
}

static bool follow_host(const struct safe_git *git, const char *sandbox_dir, const char *name,
                        const struct strlist *host, struct error *error)
{
    AUTO_CLOSE int dir_fd = open_dir(sandbox_dir, error);
    if (dir_fd < 0)
        return false;

    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *base_dir = layout_path(sandbox_dir, BASE_DIR);
    AUTO_FREE char *base_file = path_join(base_dir, name);
    AUTO_JSON struct json *old = stored_read(&base_format, base_file, &ignored);
    AUTO_JSON struct json *new = json_new(JSON_OBJECT);
    const struct json *listed = json_set(new, "entries", json_new_strings(host));
    if (old && json_equal(json_get(old, "entries"), listed) && S_ISREG(entries_type(dir_fd, name)))
        return true;

    AUTO_STRLIST struct strlist before = {0};
    AUTO_STRLIST struct strlist entries = {0};
    if (old && git_config_read(git, dir_fd, name, &entries, &ignored) && entries.count > 0)
        json_to_strings(json_get(old, "entries"), &before);
    git_config_merge(&entries, &before, host);
    return write_copy(dir_fd, name, &entries, error) &&
           stored_write(&base_format, base_file, new, FILE_VOLATILE, error);
}

char *private_config_update(struct scan *scan, const char *sandbox_dir, const char *path,
                            struct error *error)
{
    AUTO_FREE char *file = relative_join(scan->tree->source, path);
    const struct strlist *entries = scan_config(scan, file, error);
    const struct safe_git *git = entries ? matcher_git(scan->matcher, error) : NULL;
    if (!git)
        return NULL;

    AUTO_FREE char *name = name_for(file);
    AUTO_STRLIST struct strlist host = {0};
    git_config_add_public(&host, entries);
    if (!tree_is_in_workspace(scan->tree))
        strlist_printf(&host,
                       "core.excludesfile\n" LAYOUT_GUEST_DIR "/" PRIVATE_CONFIG_DIR
                       "/%s" EXCLUDES_SUFFIX,
                       name);
    return follow_host(git, sandbox_dir, name, &host, error) ? STEAL(name) : NULL;
}

/* A pattern for one path. It cannot spell the end of a line, so any character stands for that. */
static void add_pattern(struct buffer *out, const char *path)
{
    buffer_add_char(out, '/');
    for (const char *c = path; *c; c++) {
        if (strchr("*?[\\ ", *c))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *c == '\n' || *c == '\r' ? '?' : *c);
    }
    buffer_add_char(out, '\n');
}

bool private_config_exclude(const struct scan *scan, const char *sandbox_dir, const char *path,
                            struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_REPOSITORY struct repository repository = {0};
    AUTO_FREE char *worktree = repository_worktree_of(scan->root_fd, path);
    if (!worktree ||
        !repository_open(&repository, scan->root_fd, scan->tree->source, worktree, &ignored))
        return true;

    AUTO_FREE char *config_file = path_join(repository.common_dir, "config");
    AUTO_FREE char *name = name_for(config_file);
    AUTO_FREE char *list = text_printf("%s" EXCLUDES_SUFFIX, name);
    AUTO_BUFFER struct buffer pattern = {0};
    add_pattern(&pattern, path + (*worktree ? strlen(worktree) + 1 : 0));

    AUTO_CLOSE int dir_fd = open_dir(sandbox_dir, error);
    AUTO_CLOSE int fd =
        dir_fd < 0 ? -1 : confined_open(dir_fd, list, O_WRONLY | O_CREAT | O_APPEND, 0644, error);
    return fd >= 0 && fd_write_all(fd, pattern.data, pattern.length, error);
}
