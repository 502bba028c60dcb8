#include "daemon/image/scratch.h"

#include "common/digest.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "daemon/image/build.h"
#include "daemon/lib/guest_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    NAME_BYTES = 6,
    DIR_MODE = 0755, /* apt's own user must pass; the store above keeps everyone else out */
};

/* Returns a descriptor that holds the directory's lock, or -1. */
static int claim(const char *dir)
{
    AUTO_CLOSE int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 ? fd_steal(&fd) : -1;
}

static char *random_path(const char *dir)
{
    AUTO_FREE char *name = digest_random_hex(NAME_BYTES);
    return path_join(dir, name);
}

bool scratch_open(struct scratch *scratch, const struct image_job *job, struct error *error)
{
    scratch_sweep(job);

    /* This keeps a sweep from finding the directory before it is locked. */
    AUTO_CLOSE int guard = store_lock(job->store, STORE_SCRATCH, LOCK_SH, NULL, error);
    if (guard < 0)
        return false;
    AUTO_FREE char *area = store_path(job->store, STORE_SCRATCH, NULL);
    AUTO_FREE char *dir = random_path(area);
    if (mkdir(dir, DIR_MODE) < 0 || (scratch->lock = claim(dir)) < 0)
        return error_errno(error, "cannot make %s", dir);
    scratch->dir = STEAL(dir);
    return true;
}

void scratch_close(struct scratch *scratch)
{
    AUTO_ERROR struct error left_for_a_sweep = {0};
    if (!scratch->dir)
        return;
    if (rmdir(scratch->dir) < 0)
        guest_files_remove_unshared(scratch->dir, &left_for_a_sweep);
    fd_close(&scratch->lock);
    memory_release(&scratch->dir);
}

char *scratch_make_dir(const struct scratch *scratch, const char *name, struct error *error)
{
    AUTO_FREE char *dir = path_join(scratch->dir, name);

    /* A setgid parent gives it a group that sandboxes lack, and a strict umask keeps apt out. */
    if (mkdir(dir, DIR_MODE) == 0 && chown(dir, -1, getegid()) == 0 && chmod(dir, DIR_MODE) == 0)
        return STEAL(dir);
    error_errno(error, "cannot make %s", dir);
    return NULL;
}

bool scratch_take(const struct scratch *scratch, const char *path, struct error *error)
{
    AUTO_FREE char *place = random_path(scratch->dir);
    return rename(path, place) == 0 || error_errno(error, "cannot remove %s", path);
}

static void sweep_one(const struct image_job *job, const char *name)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *dir = store_path(job->store, STORE_SCRATCH, name);
    int guard = store_lock(job->store, STORE_SCRATCH, LOCK_EX, NULL, &error);
    int lock = guard < 0 ? -1 : claim(dir);
    fd_close(&guard);
    if (lock < 0)
        return;

    AUTO_SCRATCH struct scratch abandoned = {.dir = STEAL(dir), .lock = lock};
    build_abandon(job, &abandoned);
}

void scratch_sweep(const struct image_job *job)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist names = {0};
    AUTO_FREE char *area = store_path(job->store, STORE_SCRATCH, NULL);
    file_list(AT_FDCWD, area, &names, &error);
    for (size_t i = 0; i < names.count; i++)
        sweep_one(job, names.items[i]);
}
