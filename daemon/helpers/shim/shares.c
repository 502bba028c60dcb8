#include "daemon/helpers/shim/shares.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/shim/fs/mounts.h"
#include "daemon/helpers/shim/fs/tree.h"
#include "daemon/helpers/shim/view/view.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/ids.h"
#include "daemon/lib/stored.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

static const struct stored_format note_format = {.version = 1, .size_max = 4 * MIB};

static bool list_shares(const struct boot *boot, bool writable, struct strlist *dirs,
                        struct error *error)
{
    if (!boot->plan.workspace)
        return true;
    strlist_add(dirs, boot->plan.workspace);
    return view_sources(boot->dir, writable, dirs, error);
}

static bool is_below_another(const struct strlist *sorted, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (path_within(sorted->items[index], sorted->items[i]))
            return true;
    return false;
}

/* Mapped mounts can be made only by the real root, so they are made now and in place. From here on
 * the shim and the view do for root just what they do for anyone. */
static bool map_for_root(struct strlist *dirs, struct error *error)
{
    if (geteuid() != 0 || dirs->count == 0)
        return true;
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return error_errno(error, "cannot make a mount namespace");

    strlist_sort(dirs);
    for (size_t i = 0; i < dirs->count; i++) {
        AUTO_CLOSE int fd = mounts_open_source(dirs->items[i], error);

        if (fd < 0)
            return false;
        if (!is_below_another(dirs, i) && !ids_lend_directory(fd, error))
            return error_wrap(error, "root cannot share %s", dirs->items[i]);
    }
    return true;
}

bool shares_lend(const struct boot *boot, struct error *error)
{
    AUTO_STRLIST struct strlist writable = {0};
    AUTO_STRLIST struct strlist all = {0};
    AUTO_JSON struct json *note = stored_new(&note_format);
    AUTO_FREE char *path = path_join(boot->dir, SHIM_SHARES);

    if (!list_shares(boot, true, &writable, error) || !list_shares(boot, false, &all, error))
        return false;
    json_set_int(note, "since", clock_wall_ms() / 1000 - 1); /* a file's clock lags a little */
    json_set(note, "dirs", json_new_strings(&writable));
    return stored_write(&note_format, path, note, FILE_VOLATILE, error) &&
           map_for_root(&all, error);
}

/* A note that is damaged or from another version lists nothing. */
static int64_t read_note(const char *dir, struct strlist *dirs)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *path = path_join(dir, SHIM_SHARES);
    AUTO_JSON struct json *note = stored_read(&note_format, path, &ignored);

    json_to_strings(json_get(note, "dirs"), dirs);
    return json_get_int(note, "since", INT64_MAX);
}

bool shares_resume(const char *dir, struct error *error)
{
    AUTO_STRLIST struct strlist noted = {0};
    AUTO_STRLIST struct strlist present = {0};

    read_note(dir, &noted);
    for (size_t i = 0; i < noted.count; i++) {
        AUTO_ERROR struct error gone = {0};
        AUTO_CLOSE int fd = mounts_open_source(noted.items[i], &gone);

        if (fd >= 0)
            strlist_add(&present, noted.items[i]);
    }
    return map_for_root(&present, error);
}

static bool hand_back(void *context, int dir_fd, const char *name, const struct statx *status)
{
    const int64_t *since = context;

    /* A file of the user's may be shared through another of the user's groups, and must stay so. */
    if (status->stx_uid == IDS_USER &&
        (status->stx_gid == IDS_USER || status->stx_gid == IDS_NOBODY))
        return true;

    /* Rootless podman and docker use the same range of ids. An older tree of some other user's is
     * likely to be a volume of theirs, which would break. */
    if (status->stx_uid != IDS_USER && status->stx_uid != 0 && (status->stx_mask & STATX_BTIME) &&
        status->stx_btime.tv_sec < *since)
        return false;

    /* The kernel refuses if the owner is none of the guest's. */
    return status->stx_ctime.tv_sec < *since ||
           fchownat(dir_fd, name, IDS_USER, IDS_USER, AT_SYMLINK_NOFOLLOW) == 0 ||
           status->stx_uid == IDS_USER;
}

void shares_hand_back(const char *dir)
{
    AUTO_STRLIST struct strlist dirs = {0};
    AUTO_FREE char *path = path_join(dir, SHIM_SHARES);
    int64_t since = read_note(dir, &dirs);

    for (size_t i = 0; i < dirs.count; i++) {
        AUTO_ERROR struct error gone = {0};
        AUTO_CLOSE int fd = mounts_open_source(dirs.items[i], &gone);
        struct statx status;

        if (fd < 0 || statx(fd, ".", 0, STATX_BASIC_STATS, &status) < 0)
            continue;
        hand_back(&since, fd, ".", &status);
        tree_walk(fd, ".", hand_back, &since);
    }
    unlink(path);
}
