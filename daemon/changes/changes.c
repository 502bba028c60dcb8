#include "daemon/changes/changes.h"

#include "common/clock.h"
#include "common/confined.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/changes/verdict.h"
#include "daemon/files/entries.h"
#include "daemon/files/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file that changed this lately could change again and keep its stamp. */
enum {
    STAMP_GRAIN_MS = 2000
};

struct search {
    struct review *review;
    struct changes *changes;
    bool *is_seen; /* for each sorted entry of the base */
    int64_t settled_ns;
};

void changes_clear(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        memory_release(&changes->items[i].path);
        buffer_clear(&changes->items[i].hunks);
    }
    memory_release(&changes->items);
    changes->count = 0;
}

static bool add(struct search *search, const char *path, const struct content *guest,
                enum refusal refusal, struct error *error)
{
    struct changes *changes = search->changes;
    if (changes->count == CHANGES_MAX)
        return error_set(error, ERROR_LIMIT,
                         "the guest has changed more than %d files; have git ignore what is "
                         "generated, such as %s",
                         CHANGES_MAX, path);
    *ARRAY_PUSH(changes->items, changes->count) =
        (struct change){text_copy(path), .guest = *guest, .refusal = refusal};
    return true;
}

static bool compare_file(struct search *search, int dir_fd, const char *name, const char *path,
                         struct error *error)
{
    struct base *base = &search->review->base;
    struct base_entry *entry = base_find(base, path);
    struct stat status;
    bool is_ignored = false;
    if (!entry && !ignores_ask(&search->review->ignores, path, false, &is_ignored, error))
        return false;
    if (is_ignored)
        return true;
    bool is_known = fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    struct file_stamp stamp = is_known ? file_stamp_from(&status) : (struct file_stamp){0};
    if (entry)
        search->is_seen[entry - base->entries] = true;
    if (entry && is_known && file_stamp_equal(&stamp, &entry->stamp))
        return true;

    AUTO_ERROR struct error unread = {0};
    struct content content;
    if (!content_read(dir_fd, name, CHANGE_SIZE_MAX, &content, NULL, &unread))
        return add(search, path, &(struct content){CONTENT_FILE},
                   unread.code == ERROR_LIMIT ? REFUSAL_TOO_LARGE : REFUSAL_UNREADABLE, error);
    if (!entry || !content_equal(&content, &entry->content))
        return (!entry && content.mode == CONTENT_ABSENT) ||
               add(search, path, &content, REFUSAL_NONE, error);
    if (stamp.changed_ns < search->settled_ns) {
        entry->stamp = stamp;
        base->is_changed = true;
    }
    return true;
}

static bool compare_dir(struct search *search, int dir_fd, const char *dir, struct error *error);

/* What was in a directory that cannot be read is not known to be deleted. */
static bool add_unreadable_dir(struct search *search, const char *path, struct error *error)
{
    const struct base *base = &search->review->base;
    for (size_t i = 0; i < base->sorted_count; i++)
        search->is_seen[i] |= relative_within(base->entries[i].path, path);
    return add(search, path, &(struct content){CONTENT_FILE}, REFUSAL_UNREADABLE, error);
}

static bool enter(struct search *search, int dir_fd, const char *name, const char *path,
                  struct error *error)
{
    struct review *review = search->review;
    bool is_ignored = sorted_has(&review->skipped, path);
    if (!is_ignored && !base_has_below(&review->base, path) &&
        !ignores_ask(&review->ignores, path, true, &is_ignored, error))
        return false;
    if (is_ignored && !base_has_below(&review->base, path))
        return true;
    if (!relative_check_depth(path, error))
        return false;

    AUTO_CLOSE int fd = entries_open_dir(dir_fd, name);
    if (fd >= 0 && faccessat(fd, ".", R_OK | X_OK, 0) == 0)
        return compare_dir(search, fd, path, error);
    return errno == EACCES ? add_unreadable_dir(search, path, error)
                           : errno == ENOENT || error_errno(error, "cannot open %s", path);
}

static bool compare_dir(struct search *search, int dir_fd, const char *dir, struct error *error)
{
    AUTO_ENTRIES struct entries entries = {0};
    if (!entries_read(&entries, dir_fd, dir, error))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        AUTO_FREE char *path = relative_join(dir, entry->name);
        if (text_equal(entry->name, GIT_DIR_NAME))
            continue;
        if (S_ISDIR(entry->type) ? !enter(search, dir_fd, entry->name, path, error)
                                 : !compare_file(search, dir_fd, entry->name, path, error))
            return false;
    }
    return true;
}

static bool add_deletions(struct search *search, struct error *error)
{
    const struct base *base = &search->review->base;
    for (size_t i = 0; i < base->sorted_count; i++)
        if (!search->is_seen[i] && base->entries[i].content.mode != CONTENT_ABSENT &&
            !add(search, base->entries[i].path, &(struct content){0}, REFUSAL_NONE, error))
            return false;
    return true;
}

/* An apply that was cut short may have left the file under its draft's name too. */
static void clear_draft(const struct review *review, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *dir = relative_parent(path);
    AUTO_FREE char *name = review_draft_name(review);
    AUTO_CLOSE int dir_fd = confined_open_dir(review->host_fd, dir, false, &ignored);
    if (dir_fd >= 0)
        unlinkat(dir_fd, name, 0);
}

/* Leaves `is_common` set for a change that the host has too: the user made it, or an apply did
 * before it was cut short. */
static bool judge(struct review *review, struct change *change, bool *is_common,
                  struct error *error)
{
    enum refusal refusal;
    *is_common = false;
    if (!verdict_on(review, change->path, change->guest.mode, &refusal, error))
        return false;
    if (refusal == REFUSAL_HIDDEN) {
        change->refusal = refusal;
        return true;
    }
    if (!content_read_path(review->host_fd, change->path, UINT64_MAX, &change->host, NULL, error))
        return error_wrap(error, "%s/%s", review->project, change->path);
    if (change->refusal != REFUSAL_NONE)
        return true;

    const struct base_entry *entry = base_find(&review->base, change->path);
    bool is_conflict =
        !content_equal(&change->host, entry ? &entry->content : &(struct content){0});
    change->refusal = refusal == REFUSAL_NONE && is_conflict ? REFUSAL_CONFLICT : refusal;
    *is_common = content_equal(&change->host, &change->guest);
    if (*is_common) {
        base_set(&review->base, change->path, &change->guest);
        clear_draft(review, change->path);
    }
    return true;
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return strcmp(a->path, b->path);
}

bool changes_find(struct changes *changes, struct review *review, struct error *error)
{
    AUTO_CHANGES struct changes found = {0};
    AUTO_FREE bool *is_seen = memory_new(review->base.sorted_count + 1);
    struct search search = {review, &found, is_seen, (clock_wall_ms() - STAMP_GRAIN_MS) * 1000000};
    if (!compare_dir(&search, review->copy_fd, "", error) || !add_deletions(&search, error))
        return false;
    if (found.count > 1)
        qsort(found.items, found.count, sizeof *found.items, compare_changes);

    for (size_t i = 0; i < found.count; i++) {
        bool is_common;
        if (!judge(review, &found.items[i], &is_common, error))
            return false;
        if (!is_common) {
            *ARRAY_PUSH(changes->items, changes->count) = found.items[i];
            found.items[i] = (struct change){0};
        }
    }
    /* All that is lost without it is the time to find the same again. */
    AUTO_ERROR struct error ignored = {0};
    review_save_base(review, FILE_DURABLE, &ignored);
    return true;
}
