#include "daemon/changes/batch.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/lib/disk.h"

#include <stdio.h>
#include <unistd.h>

/* The disk holds these twice for a moment. Beside a large file's own time, a flush is nothing. */
#define FILE_SIZE_MAX (1 * MIB)
#define BATCH_SIZE_MAX (256 * MIB)

static char *dir_name(const struct review *review)
{
    AUTO_FREE char *draft_name = review_draft_name(review);
    return text_printf("%ss", draft_name);
}

static void remove_dir(const struct review *review)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *name = dir_name(review);
    file_remove_tree(review->host_fd, name, &ignored);
}

static bool is_wanted(const struct change *change)
{
    return change->refusal == REFUSAL_NONE && change->guest.mode != CONTENT_ABSENT &&
           change->guest.size <= FILE_SIZE_MAX;
}

static bool copy_ahead(struct batch *batch, size_t index, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *dir = relative_parent(path);
    AUTO_FREE char *name = text_printf("%zu", index);
    AUTO_CLOSE int from_fd = confined_open_dir(batch->review->copy_fd, dir, false, &ignored);
    const struct content_copy copy = {from_fd, path_base(path), batch->dir_fd, name};
    return from_fd >= 0 && content_copy(&copy, &batch->contents[index], &ignored);
}

static bool fill(struct batch *batch, struct change **chosen, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count && size < BATCH_SIZE_MAX; i++) {
        if (is_wanted(chosen[i]) && !copy_ahead(batch, i, chosen[i]->path))
            return false;
        size += batch->contents[i].size;
    }
    return disk_flush(batch->dir_fd);
}

void batch_make(struct batch *batch, const struct review *review, struct change **chosen,
                size_t count)
{
    *batch = (struct batch){review, .dir_fd = -1};
    remove_dir(review);
    if (count < BATCH_FILES_MIN || disk_passes_acl_on(review->host_fd))
        return;

    /* After a failure each file is copied by itself, which also tells the user what is wrong. */
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *name = dir_name(review);
    batch->contents = memory_new(count * sizeof *batch->contents);
    batch->dir_fd = confined_open_dir(review->host_fd, name, true, &ignored);
    if (batch->dir_fd < 0 || fchmod(batch->dir_fd, S_IRWXU) < 0 || !fill(batch, chosen, count))
        batch_clear(batch);
}

void batch_clear(struct batch *batch)
{
    if (batch->dir_fd >= 0)
        remove_dir(batch->review);
    fd_close(&batch->dir_fd);
    memory_release(&batch->contents);
}

bool batch_take(struct batch *batch, size_t index, int dir_fd, const char *name,
                struct content *content)
{
    /* A file must be made in a directory to get its group or its access list. */
    struct stat dir;
    AUTO_FREE char *number = text_printf("%zu", index);
    if (!batch->contents || fstat(dir_fd, &dir) < 0 || (dir.st_mode & S_ISGID) ||
        disk_passes_acl_on(dir_fd) || renameat(batch->dir_fd, number, dir_fd, name) < 0)
        return false;
    *content = batch->contents[index];
    return true;
}
