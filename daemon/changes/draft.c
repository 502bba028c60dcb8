#include "daemon/changes/draft.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "daemon/files/entries.h"

#include <fcntl.h>
#include <unistd.h>

bool draft_remove_empty_dir(int root_fd, const char *dir)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *parent = relative_parent(dir);
    AUTO_CLOSE int parent_fd = confined_open_dir(root_fd, parent, false, &ignored);
    return parent_fd >= 0 && unlinkat(parent_fd, path_base(dir), AT_REMOVEDIR) == 0;
}

void draft_clear(struct draft *draft)
{
    if (draft->dir_fd >= 0)
        unlinkat(draft->dir_fd, draft->draft_name, 0);
    for (; draft->made_count > 0; draft->made_count--) {
        AUTO_FREE char *made = draft->dir;
        draft_remove_empty_dir(draft->root_fd, made);
        draft->dir = relative_parent(made);
    }
    fd_close(&draft->dir_fd);
    memory_release(&draft->dir);
    memory_release(&draft->draft_name);
}

static size_t count_missing(int root_fd, const char *dir)
{
    AUTO_ERROR struct error error = {0};
    struct stat status;
    if (!*dir || confined_stat(root_fd, dir, &status, &error) || error.code != ERROR_NOT_FOUND)
        return 0;
    AUTO_FREE char *parent = relative_parent(dir);
    return 1 + count_missing(root_fd, parent);
}

bool draft_open(struct draft *draft, const struct review *review, int root_fd, const char *path,
                struct error *error)
{
    char *dir = relative_parent(path);
    *draft = (struct draft){root_fd, dir, count_missing(root_fd, dir), .name = path_base(path),
                            .draft_name = review_draft_name(review)};
    draft->dir_fd = confined_open_dir(root_fd, dir, true, error);
    if (draft->dir_fd >= 0)
        unlinkat(draft->dir_fd, draft->draft_name, 0);
    return draft->dir_fd >= 0;
}

bool draft_copy(const struct draft *draft, int from_fd, enum file_durability durability,
                struct content *content, struct error *error)
{
    AUTO_CLOSE int from_dir_fd = confined_open_dir(from_fd, draft->dir, false, error);
    const struct content_copy copy = {from_dir_fd, draft->name, draft->dir_fd, draft->draft_name,
                                      .durability = durability};
    return from_dir_fd >= 0 && content_copy(&copy, content, error);
}
