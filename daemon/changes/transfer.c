#include "daemon/changes/transfer.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/batch.h"
#include "daemon/changes/draft.h"
#include "daemon/changes/leak.h"
#include "daemon/changes/verdict.h"
#include "daemon/files/entries.h"
#include "daemon/lib/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* A file that is replaced keeps who may read and write it; only its execute bits follow the guest.
 */
static bool keep_permissions(const struct draft *draft, const struct stat *old,
                             enum content_mode mode, struct error *error)
{
    if (!S_ISREG(old->st_mode) || mode == CONTENT_LINK)
        return true;
    const mode_t execute = S_IXUSR | S_IXGRP | S_IXOTH, read = S_IRUSR | S_IRGRP | S_IROTH;
    mode_t permissions = old->st_mode & ACCESSPERMS;
    if (mode == CONTENT_FILE)
        permissions &= ~execute;
    else if (content_mode_of(old->st_mode) == CONTENT_FILE)
        permissions |= S_IXUSR | (permissions & read) >> 2;

    /* Only root can keep another's ownership, and nobody else is expected to. */
    if (fchownat(draft->dir_fd, draft->draft_name, old->st_uid, old->st_gid, AT_SYMLINK_NOFOLLOW) <
            0 &&
        errno != EPERM)
        return error_errno(error, "cannot keep its owner");
    return fchmodat(draft->dir_fd, draft->draft_name, permissions, AT_SYMLINK_NOFOLLOW) == 0 ||
           error_errno(error, "cannot keep its mode");
}

/* Whether the host's file is still the one that the change replaces. The stamp is taken before the
 * file is read, so is_untouched then tells of any write since. */
static bool is_as_expected(int dir_fd, const char *name, const struct content *expected,
                           struct stat *status)
{
    AUTO_ERROR struct error ignored = {0};
    struct content content;
    return fstatat(dir_fd, name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           content_read(dir_fd, name, UINT64_MAX, &content, NULL, &ignored) &&
           content_equal(&content, expected);
}

static bool is_untouched(int dir_fd, const char *name, const struct stat *before)
{
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    struct file_stamp then = file_stamp_from(before), now = file_stamp_from(&status);
    return file_stamp_equal(&then, &now);
}

static bool refuse(struct change *change, enum refusal refusal)
{
    change->refusal = refusal;
    return true;
}

/* Removes a directory that holds nothing but directories, as deletions may have left it. */
static void remove_if_hollow(int parent_fd, const char *name, int depth)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_ENTRIES struct entries entries = {0};
    AUTO_CLOSE int fd = depth < WALK_DEPTH_MAX ? entries_open_dir(parent_fd, name) : -1;
    if (fd < 0 || !entries_read(&entries, fd, name, &ignored))
        return;
    for (size_t i = 0; i < entries.count; i++)
        if (!S_ISDIR(entries.items[i].type))
            return;
    for (size_t i = 0; i < entries.count; i++)
        remove_if_hollow(fd, entries.items[i].name, depth + 1);
    unlinkat(parent_fd, name, AT_REMOVEDIR);
}

/* A link is made where a rename would overwrite: it fails if the host has just made the file. */
static bool add_file(const struct draft *draft, struct change *change, struct error *error)
{
    remove_if_hollow(draft->dir_fd, draft->name, 0);
    if (linkat(draft->dir_fd, draft->draft_name, draft->dir_fd, draft->name, 0) == 0)
        return true;
    if (errno == EEXIST || entries_type(draft->dir_fd, draft->name) != 0)
        return refuse(change, REFUSAL_BLOCKED);
    /* Some filesystems have no hard links. */
    return renameat(draft->dir_fd, draft->draft_name, draft->dir_fd, draft->name) == 0 ||
           error_errno(error, "cannot write it");
}

static bool replace_file(const struct draft *draft, struct change *change, struct error *error)
{
    struct stat old;
    if (!is_as_expected(draft->dir_fd, draft->name, &change->host, &old))
        return refuse(change, REFUSAL_CONFLICT);
    if (!keep_permissions(draft, &old, change->guest.mode, error))
        return false;
    if (!is_untouched(draft->dir_fd, draft->name, &old))
        return refuse(change, REFUSAL_CONFLICT);
    return renameat(draft->dir_fd, draft->draft_name, draft->dir_fd, draft->name) == 0 ||
           error_errno(error, "cannot replace it");
}

static bool draft_leads_inside(const struct review *review, const struct draft *draft,
                               const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer target = {0};
    struct content content;
    return content_read(draft->dir_fd, draft->draft_name, UINT64_MAX, &content, &target,
                        &ignored) &&
           verdict_link_is_inside(review->project, path, buffer_text(&target));
}

/* What is checked is the draft, which the guest cannot reach. */
static bool write_file(const struct review *review, struct change *change, struct batch *batch,
                       size_t index, struct error *error)
{
    AUTO_DRAFT struct draft draft;
    struct content written;
    if (!draft_open(&draft, review, review->host_fd, change->path, error) ||
        !(batch_take(batch, index, draft.dir_fd, draft.draft_name, &written) ||
          draft_copy(&draft, review->copy_fd, FILE_DURABLE, &written, error)))
        return error_forgive(error, ERROR_REFUSED) && refuse(change, REFUSAL_BLOCKED);
    if (!content_equal(&written, &change->guest))
        return refuse(change, REFUSAL_UNSETTLED);
    if (written.mode == CONTENT_LINK && !draft_leads_inside(review, &draft, change->path))
        return refuse(change, REFUSAL_LINK);
    return change->host.mode == CONTENT_ABSENT ? add_file(&draft, change, error)
                                               : replace_file(&draft, change, error);
}

/* Removes the directories above `path` that are empty, and that the other tree does not have. */
static void prune_dirs(int root_fd, int other_fd, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *dir = relative_parent(path);
    struct stat status;
    if (!*dir || (confined_stat(other_fd, dir, &status, &ignored) && S_ISDIR(status.st_mode)))
        return;
    if (draft_remove_empty_dir(root_fd, dir))
        prune_dirs(root_fd, other_fd, dir);
}

static bool delete_file(const struct review *review, struct change *change, struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *dir = relative_parent(change->path);
    AUTO_CLOSE int dir_fd = confined_open_dir(review->host_fd, dir, false, &ignored);
    const char *name = path_base(change->path);
    struct stat old;
    if (dir_fd < 0 || !is_as_expected(dir_fd, name, &change->host, &old) ||
        !is_untouched(dir_fd, name, &old))
        return refuse(change, REFUSAL_CONFLICT);
    if (unlinkat(dir_fd, name, 0) < 0)
        return error_errno(error, "cannot delete it");
    prune_dirs(review->host_fd, review->copy_fd, change->path);
    return true;
}

/* The base must not run ahead of the host's disk, or a power cut would look like the user's edit.
 * Any directory above the path may have been made or removed for it. `flushed` is sorted. */
static void flush_parents(int root_fd, const char *path, struct strlist *flushed)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *dir = relative_parent(path);
    if (!sorted_add(flushed, dir))
        return;
    flush_parents(root_fd, dir, flushed);
    AUTO_CLOSE int fd = confined_open_dir(root_fd, dir, false, &ignored);
    if (fd >= 0)
        fsync(fd);
}

/* Deletions wait for the writes, so that a full disk never leaves half a rename without its file.
 * What a deletion stood in the way of comes last. */
enum pass {
    PASS_WRITE,
    PASS_DELETE,
    PASS_WRITE_AGAIN,
    PASS_COUNT
};

static bool is_due(struct change *change, enum pass pass)
{
    const struct change *partner = change->partner;
    if (pass == PASS_WRITE_AGAIN && change->refusal == REFUSAL_BLOCKED)
        change->refusal = REFUSAL_NONE;
    else if (pass == PASS_WRITE_AGAIN ||
             (pass == PASS_DELETE) != (change->guest.mode == CONTENT_ABSENT))
        return false;

    /* A file may move into a directory of its own old name, or out of one. */
    bool is_in_way = partner && (relative_within(partner->path, change->path) ||
                                 relative_within(change->path, partner->path));
    if (change->refusal == REFUSAL_NONE && partner && partner->refusal != REFUSAL_NONE &&
        !(partner->refusal == REFUSAL_BLOCKED && is_in_way))
        change->refusal = REFUSAL_PARTNER;
    return change->refusal == REFUSAL_NONE;
}

static bool run_passes(struct review *review, struct change **chosen, size_t count, bool *is_done,
                       struct error *error)
{
    AUTO_BATCH struct batch batch;
    batch_make(&batch, review, chosen, count);
    for (enum pass pass = PASS_WRITE; pass < PASS_COUNT; pass++) {
        for (size_t i = 0; i < count; i++) {
            struct change *change = chosen[i];
            if (!is_due(change, pass))
                continue;
            if (pass == PASS_DELETE ? !delete_file(review, change, error)
                                    : !write_file(review, change, &batch, i, error))
                return error_wrap(error, "%s", change->path);
            is_done[i] = change->refusal == REFUSAL_NONE;
        }
    }
    return true;
}

bool transfer_apply(struct review *review, struct change **chosen, size_t count,
                    const struct strlist *secrets, bool *is_done, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (chosen[i]->refusal == REFUSAL_NONE &&
            leak_in_change(review->copy_fd, chosen[i], secrets))
            chosen[i]->refusal = REFUSAL_SECRET;

    bool applied = run_passes(review, chosen, count, is_done, error);
    AUTO_STRLIST struct strlist flushed = {0};
    for (size_t i = 0; i < count; i++) {
        if (is_done[i]) {
            flush_parents(review->host_fd, chosen[i]->path, &flushed);
            base_set(&review->base, chosen[i]->path, &chosen[i]->guest);
        }
    }
    /* Without it, the next look finds that both sides agree, which comes to the same. */
    AUTO_ERROR struct error ignored = {0};
    review_save_base(review, FILE_DURABLE, &ignored);
    return applied;
}

static bool remove_from_copy(struct review *review, const struct change *change,
                             struct error *error)
{
    AUTO_FREE char *dir = relative_parent(change->path);
    AUTO_CLOSE int dir_fd = confined_open_dir(review->copy_fd, dir, false, error);
    if (dir_fd < 0 || !file_remove_tree(dir_fd, path_base(change->path), error))
        return false;
    prune_dirs(review->copy_fd, review->host_fd, change->path);
    return true;
}

static bool restore_in_copy(struct review *review, const struct change *change,
                            enum file_durability durability, struct content *content,
                            struct error *error)
{
    AUTO_DRAFT struct draft draft;
    if (!draft_open(&draft, review, review->copy_fd, change->path, error) ||
        !draft_copy(&draft, review->host_fd, durability, content, error))
        return false;
    remove_if_hollow(draft.dir_fd, draft.name, 0);
    return renameat(draft.dir_fd, draft.draft_name, draft.dir_fd, draft.name) == 0 ||
           error_errno(error, "cannot restore it");
}

/* Removals come first, since a file of the guest's may stand where the host has a directory. */
static bool revert_all(struct review *review, struct change **chosen, size_t count,
                       enum file_durability durability, struct error *error)
{
    for (int restores = 0; restores <= 1; restores++) {
        for (size_t i = 0; i < count; i++) {
            const struct change *change = chosen[i];
            struct content content = {0};
            if (restores !=
                (change->host.mode != CONTENT_ABSENT && verdict_may_copy(review, change)))
                continue;
            if (restores ? !restore_in_copy(review, change, durability, &content, error)
                         : change->guest.mode != CONTENT_ABSENT &&
                               !remove_from_copy(review, change, error))
                return error_wrap(error, "%s", change->path);
            base_set(&review->base, change->path, &content);
        }
    }
    return true;
}

bool transfer_revert(struct review *review, struct change **chosen, size_t count,
                     struct error *error)
{
    AUTO_ERROR struct error later = {0};
    bool flushes_once = count >= BATCH_FILES_MIN;
    bool reverted =
        revert_all(review, chosen, count, flushes_once ? FILE_VOLATILE : FILE_DURABLE, error);
    if (flushes_once && !disk_flush(review->copy_fd))
        return error_errno(error, "cannot write the private copy to the disk");
    return review_save_base(review, FILE_DURABLE, reverted ? error : &later) && reverted;
}
