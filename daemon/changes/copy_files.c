#include "daemon/changes/copy_files.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <uv.h>

enum {
    WORKERS_MAX = 4,
    BATCH_SIZE = 128, /* neighbours in the list share a directory, and so its lock */
};

struct work {
    int from_fd, to_fd;
    const struct strlist *paths;
    struct base_entry *results; /* one for each path, without the path */
    atomic_size_t next;
    atomic_bool has_failed;
};

struct worker {
    struct work *work;
    pthread_t thread;
    char *dir; /* which the two descriptors are for */
    int from_dir_fd, to_dir_fd;
    struct error error;
};

static void leave_dir(struct worker *worker)
{
    memory_release(&worker->dir);
    fd_close(&worker->from_dir_fd);
    fd_close(&worker->to_dir_fd);
}

static bool enter_dir(struct worker *worker, const char *path, struct error *error)
{
    AUTO_FREE char *dir = relative_parent(path);
    if (text_equal(dir, worker->dir))
        return true;
    leave_dir(worker);
    worker->from_dir_fd = confined_open_dir(worker->work->from_fd, dir, false, error);
    if (worker->from_dir_fd >= 0)
        worker->to_dir_fd = confined_open_dir(worker->work->to_fd, dir, true, error);
    if (worker->to_dir_fd >= 0)
        worker->dir = STEAL(dir);
    return worker->dir != NULL;
}

static bool copy_one(struct worker *worker, const char *path, struct base_entry *result,
                     struct error *error)
{
    if (!enter_dir(worker, path, error))
        return error_forgive(error, ERROR_NOT_FOUND);
    const char *name = path_base(path);
    const struct content_copy copy = {worker->from_dir_fd, name, worker->to_dir_fd, name,
                                      .keeps_times = true};
    if (!content_copy(&copy, &result->content, error))
        return error_wrap(error, "%s", path);

    if (result->content.mode == CONTENT_ABSENT)
        return !S_ISDIR(entries_type(worker->from_dir_fd, name)) ||
               mkdirat(worker->to_dir_fd, name, 0755) == 0 || errno == EEXIST ||
               error_errno(error, "cannot copy %s", path);
    struct stat status;
    if (fstatat(worker->to_dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        result->stamp = file_stamp_from(&status);
    return true;
}

static void *run(void *context)
{
    struct worker *worker = context;
    struct work *work = worker->work;
    size_t count = work->paths->count;
    for (size_t first; (first = atomic_fetch_add(&work->next, BATCH_SIZE)) < count;)
        for (size_t i = first; i < first + BATCH_SIZE && i < count && !work->has_failed; i++)
            if (!copy_one(worker, work->paths->items[i], &work->results[i], &worker->error))
                work->has_failed = true;
    leave_dir(worker);
    return NULL;
}

/* The calling thread is the first worker, so all is done even if no other can be started. */
static bool run_workers(struct work *work, struct error *error)
{
    struct worker workers[WORKERS_MAX];
    for (size_t i = 0; i < WORKERS_MAX; i++)
        workers[i] = (struct worker){work, .from_dir_fd = -1, .to_dir_fd = -1};
    size_t count = 1;
    while (count < WORKERS_MAX && count < uv_available_parallelism() &&
           pthread_create(&workers[count].thread, NULL, run, &workers[count]) == 0)
        count++;
    run(&workers[0]);

    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
        if (workers[i].error.code != ERROR_NONE)
            error_set(error, workers[i].error.code, "%s", workers[i].error.message);
        error_clear(&workers[i].error);
    }
    return !work->has_failed;
}

bool copy_files(int from_fd, int to_fd, const struct strlist *paths, struct base *base,
                struct error *error)
{
    AUTO_FREE struct base_entry *results = memory_new((paths->count + 1) * sizeof *results);
    struct work work = {from_fd, to_fd, paths, results};
    if (!run_workers(&work, error))
        return false;
    for (size_t i = 0; base && i < paths->count; i++)
        if (results[i].content.mode != CONTENT_ABSENT &&
            !text_equal(path_base(paths->items[i]), ".git"))
            base_set(base, paths->items[i], &results[i].content)->stamp = results[i].stamp;
    return true;
}
