#include "daemon/home/skills.h"

#include "common/confined.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/content.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#define ENTRY_BYTES_MAX (1024 * MIB)

enum {
    DEPTH_MAX = 64
};

/* One name in an open directory. */
struct place {
    int dir_fd;
    const char *name;
};

/* A link inside an entry stays a link: whoever published a plugin must not choose host files. */
static bool copy_leaf(struct place from, struct place to, uint64_t *bytes_left, struct error *error)
{
    const struct content_copy copy = {from.dir_fd, from.name,         to.dir_fd,
                                      to.name,     .is_owners = true, .bytes_left = bytes_left};
    if (content_copy(&copy, &(struct content){0}, error))
        return true;
    if (error->code == ERROR_LIMIT)
        return error_set(error, ERROR_LIMIT, "it is over %zu MiB", ENTRY_BYTES_MAX / MIB);
    return error_wrap(error, "%s", from.name);
}

static bool copy_tree(struct place from, struct place to, int depth, uint64_t *bytes_left,
                      struct error *error)
{
    struct stat status;
    if (!confined_stat(from.dir_fd, from.name, &status, error))
        return false;
    if (!S_ISDIR(status.st_mode))
        return content_mode_of(status.st_mode) == CONTENT_ABSENT ||
               copy_leaf(from, to, bytes_left, error);
    if (depth > DEPTH_MAX)
        return error_set(error, ERROR_LIMIT, "it is over %d directories deep", DEPTH_MAX);

    AUTO_STRLIST struct strlist names = {0};
    AUTO_CLOSE int in = confined_open_dir(from.dir_fd, from.name, false, error);
    if (in < 0 || !file_list(in, ".", &names, error))
        return false;
    AUTO_CLOSE int out = confined_open_dir(to.dir_fd, to.name, true, error);
    if (out < 0)
        return false;

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!copy_tree((struct place){in, name}, (struct place){out, name}, depth + 1, bytes_left,
                       error))
            return false;
    }
    return true;
}

char *skills_locate(const char *dir, const char *name, struct error *error)
{
    AUTO_FREE char *path = path_join(dir, name);
    AUTO_FREE char *link = path_read_link(AT_FDCWD, path);
    if (!link && errno == EINVAL)
        return STEAL(path);
    if (!link) {
        error_errno(error, "cannot read %s", path);
        return NULL;
    }

    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *target = path_fold(parent, link);
    AUTO_FREE char *real = realpath(target, NULL);
    if (!real)
        error_errno(error, "cannot follow the link to %s", target);
    else if (!text_equal(real, target))
        error_set(error, ERROR_REFUSED, "it links to another link; point it at %s", real);
    return error->code == ERROR_NONE ? STEAL(real) : NULL;
}

int skills_open_parent(const char *path, struct error *error)
{
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int root_fd = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return confined_open_dir(root_fd, parent + 1, false, error);
}

/* The copy is made under `partial`, a name beside its own, and gets that once it is whole. */
static bool copy_entry(const char *source, const char *partial, struct place to,
                       struct error *error)
{
    AUTO_CLOSE int from_fd = skills_open_parent(source, error);
    if (from_fd < 0 || !file_remove_tree(to.dir_fd, partial, error))
        return false;

    /* A special file leaves nothing to rename. */
    uint64_t bytes_left = ENTRY_BYTES_MAX;
    struct place from = {from_fd, path_base(source)};
    if (copy_tree(from, (struct place){to.dir_fd, partial}, 0, &bytes_left, error) &&
        (renameat(to.dir_fd, partial, to.dir_fd, to.name) == 0 || errno == ENOENT ||
         error_errno(error, "cannot make %s", to.name)))
        return true;

    AUTO_ERROR struct error ignored = {0};
    file_remove_tree(to.dir_fd, partial, &ignored);
    return false;
}

/* Copies `dir`/`to.name` unless the guest has its own. False when that was warned of. */
static bool offer_entry(const struct home *home, const char *dir, struct place to)
{
    AUTO_ERROR struct error error = {0};
    struct stat status;
    if (confined_stat(to.dir_fd, to.name, &status, &error))
        return true;
    error_clear(&error);

    /* Sandboxes that share a home may copy at the same time. */
    AUTO_FREE char *partial = text_printf(".%s.partial", home->plan->sandbox);
    AUTO_FREE char *source = skills_locate(dir, to.name, &error);
    if (source && copy_entry(source, partial, to, &error))
        return true;
    progress_say(home->call->progress, PROGRESS_WARNING, "--skills left out %s/%s: %s", dir,
                 to.name, error.message);
    return false;
}

/* One of the profile's project paths. */
struct transfer {
    const struct home *home;
    int home_fd;
    struct file_cache *done;
    const char *source;      /* on the host, absolute */
    const char *destination; /* below the workspace */
};

static bool transfer_file(const struct transfer *transfer, const char *path, struct error *error)
{
    AUTO_FREE char *dir = path_parent(path);
    const char *name = path_base(transfer->destination);
    AUTO_CLOSE int to_fd =
        confined_open_parent(transfer->home_fd, transfer->destination, true, error);
    if (to_fd >= 0)
        offer_entry(transfer->home, dir, (struct place){to_fd, name});
    return to_fd >= 0;
}

static bool transfer_dir(const struct transfer *transfer, struct error *error)
{
    struct stat status;
    AUTO_CLOSE int to_fd = confined_open_dir(transfer->home_fd, transfer->destination, true, error);
    if (to_fd < 0)
        return false;
    if (fstat(to_fd, &status) < 0)
        return error_errno(error, "cannot look at %s", transfer->destination);

    /* Neither side can gain or lose an entry without its directory's stamp changing. */
    const struct file_stamp stamps[] = {file_stamp_of(transfer->source), file_stamp_from(&status)};
    AUTO_FREE char *key = text_printf("%s\n%s", transfer->home->plan->sandbox, transfer->source);
    if (file_cache_has(transfer->done, key, stamps, ARRAY_COUNT(stamps)))
        return true;

    AUTO_STRLIST struct strlist names = {0};
    if (!file_list(AT_FDCWD, transfer->source, &names, error))
        return false;
    bool complete = true;
    for (size_t i = 0; i < names.count; i++) {
        complete &=
            offer_entry(transfer->home, transfer->source, (struct place){to_fd, names.items[i]});
    }
    if (complete)
        file_cache_put(transfer->done, key, stamps, ARRAY_COUNT(stamps), NULL);
    return true;
}

static bool transfer_path(struct transfer *transfer, const char *config_dir, const char *name,
                          struct error *error)
{
    AUTO_FREE char *source = skills_locate(config_dir, name, error);
    if (!source)
        return error_forgive(error, ERROR_NOT_FOUND);
    transfer->source = source;

    struct stat status;
    AUTO_FREE char *path = path_join(config_dir, name);
    bool is_dir = lstat(source, &status) == 0 && S_ISDIR(status.st_mode);
    return is_dir ? transfer_dir(transfer, error) : transfer_file(transfer, path, error);
}

bool skills_copy(const struct home *home, int home_fd, struct file_cache *done, struct error *error)
{
    const struct profile *profile = home->profile;
    const char *written = profile->host_config_dir;
    if (!written || profile->project_paths.count == 0)
        return true;

    const char *user_home = env_get(&home->call->request->env, "HOME");
    AUTO_FREE char *config_dir = path_resolve(written, user_home, user_home, error);
    if (!config_dir)
        return false;
    const char *below_home = text_after(written, "~/");
    AUTO_FREE char *guest_dir = path_fold("/", below_home ? below_home : path_base(config_dir));

    for (size_t i = 0; i < profile->project_paths.count; i++) {
        const char *name = profile->project_paths.items[i];
        AUTO_FREE char *destination = path_join(guest_dir, name);
        struct transfer transfer = {home, home_fd, done, .destination = destination + 1};
        if (!transfer_path(&transfer, config_dir, name, error))
            return error_wrap(error, "--skills cannot copy %s/%s into %s", config_dir, name,
                              home->plan->workspace);
    }
    return true;
}
