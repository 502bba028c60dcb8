#include "daemon/helpers/shim/mirror.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/shim/loop/task.h"
#include "daemon/helpers/shim/loop/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define CHANGES (IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE)

#define FILE_MAX (512 * MIB)

enum {
    DELAY_MS = 100,
    POLL_INTERVAL_MS = 1000,
};

struct side {
    int dir_fd;
    struct file_stamp stamp; /* when the two were last the same */
};

struct pair {
    char *name;
    struct side host, guest;
    struct error unsaved; /* why the last pass left the host without the guest's change */
};

struct mirror {
    uv_loop_t *loop;
    char *draft; /* the name under which a copy is made */
    int inotify_fd;
    struct watch *watch;
    struct alarm *delay;
    bool polls; /* inotify does not see every change */
    struct pair *pairs;
    size_t pair_count;

    uint64_t requested, finished; /* passes; one is under way while these differ */
    pthread_mutex_t copying;
    void (*on_pass)(void *context);
    void *context;
};

static struct file_stamp stamp_of(const struct side *side, const char *name)
{
    struct stat status;

    if (fstatat(side->dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return (struct file_stamp){0};
    return file_stamp_from(&status);
}

static bool has_changed(const struct side *side, const char *name)
{
    struct file_stamp stamp = stamp_of(side, name);

    return !file_stamp_equal(&stamp, &side->stamp);
}

static bool write_draft(int source_fd, int draft_fd, struct error *error)
{
    struct stat status;

    if (fstat(source_fd, &status) < 0)
        return error_errno(error, "cannot look at it");
    if ((size_t)status.st_size > FILE_MAX)
        return error_set(error, ERROR_LIMIT, "it is larger than %zu MiB", FILE_MAX / MIB);

    ssize_t count = 1;
    for (off_t offset = 0; count > 0 && offset < status.st_size;)
        count = sendfile(draft_fd, source_fd, &offset, status.st_size - offset);
    if (count < 0 || fchmod(draft_fd, status.st_mode & ACCESSPERMS) < 0)
        return error_errno(error, "cannot copy it");
    return true;
}

/* The stamp is the draft's own, since a change that follows the rename at once must differ from it.
 * Only the time of the rename itself is taken afterwards. */
static bool install_draft(int draft_fd, const char *draft, struct side *to, const char *name,
                          struct error *error)
{
    struct stat before, after;

    if (fstat(draft_fd, &before) < 0 || renameat(to->dir_fd, draft, to->dir_fd, name) < 0 ||
        fstat(draft_fd, &after) < 0)
        return error_errno(error, "cannot replace it");
    before.st_ctim = after.st_ctim;
    to->stamp = file_stamp_from(&before);
    return true;
}

/* A save that the guest makes during a copy stands, and the next pass takes it to the host. */
static bool check_replaceable(const struct pair *pair, const struct side *to, struct error *error)
{
    return to == &pair->host || !has_changed(to, pair->name) ||
           error_set(error, ERROR_EXISTS, "the guest has changed it meanwhile");
}

static bool replace(int source_fd, const char *draft, const struct pair *pair, struct side *to,
                    struct error *error)
{
    unlinkat(to->dir_fd, draft, 0);

    AUTO_CLOSE int fd = confined_open(to->dir_fd, draft, O_WRONLY | O_CREAT | O_EXCL, 0600, error);
    if (fd >= 0 && write_draft(source_fd, fd, error) && check_replaceable(pair, to, error) &&
        install_draft(fd, draft, to, pair->name, error))
        return true;
    unlinkat(to->dir_fd, draft, 0);
    return error_wrap(error, "%s", pair->name);
}

static bool copy(const char *draft, struct pair *pair, struct side *to, struct error *error)
{
    const char *name = pair->name;
    struct side *from = to == &pair->host ? &pair->guest : &pair->host;
    struct file_stamp copied = stamp_of(from, name);
    AUTO_CLOSE int source_fd = confined_open(from->dir_fd, name, O_RDONLY, 0, error);

    if (source_fd < 0) {
        if (!error_forgive(error, ERROR_NOT_FOUND))
            return false;
        to->stamp = unlinkat(to->dir_fd, name, 0) == 0 || errno == ENOENT ? (struct file_stamp){0}
                                                                          : stamp_of(to, name);
    } else if (!replace(source_fd, draft, pair, to, error)) {
        return false;
    }
    from->stamp = copied;
    return true;
}

/* If both have changed, the guest's is the one in use. A copy that fails is tried again. */
static void copy_changes(void *context)
{
    struct mirror *mirror = context;

    pthread_mutex_lock(&mirror->copying);
    for (size_t i = 0; i < mirror->pair_count; i++) {
        AUTO_ERROR struct error still_on_the_host = {0};
        struct pair *pair = &mirror->pairs[i];

        error_clear(&pair->unsaved);
        if (has_changed(&pair->guest, pair->name))
            copy(mirror->draft, pair, &pair->host, &pair->unsaved);
        else if (has_changed(&pair->host, pair->name))
            copy(mirror->draft, pair, &pair->guest, &still_on_the_host);
    }
    pthread_mutex_unlock(&mirror->copying);
}

static bool has_changes(const struct mirror *mirror)
{
    for (size_t i = 0; i < mirror->pair_count; i++) {
        const struct pair *pair = &mirror->pairs[i];

        if (has_changed(&pair->guest, pair->name) || has_changed(&pair->host, pair->name))
            return true;
    }
    return false;
}

static void on_copied(void *context)
{
    struct mirror *mirror = context;

    if (++mirror->finished < mirror->requested)
        task_start(mirror->loop, copy_changes, on_copied, mirror);
    if (mirror->on_pass)
        mirror->on_pass(mirror->context);
}

uint64_t mirror_request(struct mirror *mirror)
{
    if (!mirror)
        return 0;
    if (mirror->finished < mirror->requested) {
        mirror->requested = mirror->finished + 2; /* the pass under way may miss the change */
    } else if (has_changes(mirror)) {
        mirror->requested++;
        task_start(mirror->loop, copy_changes, on_copied, mirror);
    }
    return mirror->requested;
}

bool mirror_has_finished(const struct mirror *mirror, uint64_t pass)
{
    return !mirror || pass <= mirror->finished;
}

void mirror_observe(struct mirror *mirror, void (*on_pass)(void *context), void *context)
{
    if (!mirror)
        return;
    mirror->on_pass = on_pass;
    mirror->context = context;
}

void mirror_finish(struct mirror *mirror, struct strlist *unsaved)
{
    if (!mirror)
        return;
    copy_changes(mirror);
    mirror->finished = mirror->requested;

    pthread_mutex_lock(&mirror->copying);
    for (size_t i = 0; i < mirror->pair_count; i++)
        if (mirror->pairs[i].unsaved.message)
            strlist_add(unsaved, mirror->pairs[i].unsaved.message);
    pthread_mutex_unlock(&mirror->copying);
}

static void on_delay(void *context)
{
    struct mirror *mirror = context;
    char events[16 * KIB];

    if (mirror->watch && read(mirror->inotify_fd, events, sizeof events) != 0)
        watch_set(mirror->watch, UV_READABLE);
    if (mirror->polls)
        alarm_set(mirror->delay, POLL_INTERVAL_MS);
    mirror_request(mirror);
}

/* Waiting a moment makes one copy of a burst of writes, and bounds what a guest can cost us. */
static void on_events(void *context, int events)
{
    struct mirror *mirror = context;

    (void)events;
    watch_set(mirror->watch, 0);
    alarm_set(mirror->delay, DELAY_MS);
}

struct mirror *mirror_new(uv_loop_t *loop, uint64_t id)
{
    struct mirror *mirror = memory_new(sizeof *mirror);

    mirror->loop = loop;
    mirror->draft = text_printf(".brig-mirror-%" PRIu64 ".tmp", id);
    pthread_mutex_init(&mirror->copying, NULL);
    mirror->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (mirror->inotify_fd >= 0)
        mirror->watch = watch_new(loop, mirror->inotify_fd, 0, on_events, mirror);
    mirror->delay = alarm_new(loop, 0, on_delay, mirror);
    return mirror;
}

/* A user has only so many inotify instances and watches. Past that, we look now and then. */
static void watch(struct mirror *mirror, int dir_fd)
{
    AUTO_FREE char *path = text_printf("/proc/self/fd/%d", dir_fd);

    if (inotify_add_watch(mirror->inotify_fd, path, CHANGES) < 0)
        mirror->polls = true;
}

bool mirror_add(struct mirror *mirror, int host_dir_fd, int guest_dir_fd, const char *name,
                struct error *error)
{
    struct pair *pair = ARRAY_PUSH(mirror->pairs, mirror->pair_count);

    *pair = (struct pair){text_copy(name), {host_dir_fd}, {guest_dir_fd}};
    watch(mirror, host_dir_fd);
    watch(mirror, guest_dir_fd);
    return copy(mirror->draft, pair, &pair->guest, error);
}

bool mirror_has(const struct mirror *mirror, int guest_dir_fd, const char *name)
{
    struct stat wanted, each;

    if (!mirror || fstat(guest_dir_fd, &wanted) < 0)
        return false;
    for (size_t i = 0; i < mirror->pair_count; i++)
        if (text_equal(mirror->pairs[i].name, name) &&
            fstat(mirror->pairs[i].guest.dir_fd, &each) == 0 && each.st_dev == wanted.st_dev &&
            each.st_ino == wanted.st_ino)
            return true;
    return false;
}
