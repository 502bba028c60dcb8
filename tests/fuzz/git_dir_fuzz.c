/* The files of a git directory that brig reads without git, each of which a guest can write. */
/* Sources: daemon/changes/tips.c daemon/files/repository.c */
/* Sources: daemon/files/new_repository.c */
#include "common/confined.h"
#include "common/fd.h"
#include "daemon/changes/tips.h"
#include "daemon/files/entries.h"
#include "daemon/files/new_repository.h"
#include "daemon/files/repository.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scratch.h"

#include <string.h>

static void read_refs(int root_fd)
{
    AUTO_ERROR struct error error = {0};
    AUTO_TIPS struct tips tips = {0};
    tips_read(&tips, root_fd, ".git", ".git/HEAD", &error);
    for (size_t i = 0; i < tips.count; i++) {
        const char *object = tips.items[i].object;
        if (object[strspn(object, "0123456789abcdef")])
            abort();
    }
}

/* A ".git" file that passes for sound leads into the repository above it, or nowhere. */
static void read_marker(char *root, int root_fd)
{
    AUTO_ERROR struct error error = {0};
    AUTO_REPOSITORY struct repository repository = {0};
    AUTO_FREE char *above = relative_join(root, GIT_DIR_NAME);
    const struct scan scan = {&(struct layout){0}, &(struct tree){.source = root},
                              .root_fd = root_fd};
    if (new_repository_marker_is_sound(&scan, "inner/.git") &&
        repository_open(&repository, root_fd, root, "inner", &error) &&
        !relative_within(repository.git_dir, above))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const files[] = {".git/HEAD", ".git/packed-refs", ".git/refs/heads/main",
                                        "inner/.git"};
    AUTO_SCRATCH_DIR char *root = scratch_make();
    AUTO_CLOSE int root_fd = entries_open_dir(AT_FDCWD, root);
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_CLOSE int fd = confined_open(root_fd, files[i], O_WRONLY | O_CREAT, 0600, &error);
        if (fd < 0 || !fd_write_all(fd, data, size, &error))
            abort();
    }
    read_refs(root_fd);
    read_marker(root, root_fd);
    return 0;
}
