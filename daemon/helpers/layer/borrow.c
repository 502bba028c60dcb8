/* A hard link cannot span two of an overlay's layers. So one to a file in a lower layer becomes a
 * copy, once those layers are in the store: this fills the stand-ins that extract.c has left. */
#include "common/confined.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/layer/decompress.h"
#include "daemon/helpers/layer/layer.h"
#include "daemon/lib/contract/layer.h"
#include "daemon/lib/ids.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

#define COPY_STEP (64 * MIB)

struct lenders {
    int *root_fds; /* the topmost first */
    size_t count;
};

static void lenders_clear(struct lenders *lenders)
{
    for (size_t i = 0; i < lenders->count; i++)
        fd_close(&lenders->root_fds[i]);
    memory_release(&lenders->root_fds);
}

static bool has_opaque_parent(int root_fd, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        AUTO_ERROR struct error absent = {0};
        AUTO_FREE char *dir = text_slice(path, (size_t)(slash - path));
        AUTO_CLOSE int fd = confined_open_dir(root_fd, dir, false, &absent);
        if (fd >= 0 && fgetxattr(fd, OPAQUE_XATTR, NULL, 0) > 0)
            return true;
    }
    return false;
}

/* The file that an overlay of the lenders would show, if it is a regular one. */
static int open_original(const struct lenders *lenders, const char *path, struct error *error)
{
    for (size_t i = 0; i < lenders->count; i++) {
        int fd = confined_open(lenders->root_fds[i], path, O_RDONLY, 0, error);
        if (fd >= 0)
            return fd;
        if (!error_forgive(error, ERROR_NOT_FOUND) || has_opaque_parent(lenders->root_fds[i], path))
            break;
    }
    error_set(error, ERROR_INVALID, "it has a hard link to \"%s\", which is no file of the image",
              path);
    return -1;
}

static bool copy_data(int from, int to)
{
    ssize_t count;
    while ((count = sendfile(to, from, NULL, COPY_STEP)) > 0)
        continue;
    return count == 0;
}

static bool copy_xattrs(int from, int to)
{
    AUTO_FREE char *names = memory_new(XATTR_LIST_MAX);
    AUTO_FREE char *value = memory_new(XATTR_SIZE_MAX);
    ssize_t length = flistxattr(from, names, XATTR_LIST_MAX);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        const char *name = names + at;
        ssize_t size = layer_keeps_xattr(name) ? fgetxattr(from, name, value, XATTR_SIZE_MAX) : -1;
        if (size >= 0 && fsetxattr(to, name, value, (size_t)size, 0) < 0)
            return false;
    }
    return true;
}

static bool fill(const struct lenders *lenders, int dir_fd, const char *name, int64_t *bytes,
                 struct error *error)
{
    AUTO_BUFFER struct buffer path = {0};
    if (!confined_read(dir_fd, name, PATH_MAX, &path, error))
        return false;
    AUTO_CLOSE int from = open_original(lenders, buffer_text(&path), error);
    AUTO_CLOSE int to = from < 0 ? -1 : confined_open(dir_fd, name, O_WRONLY | O_TRUNC, 0, error);
    if (to < 0)
        return false;

    struct stat status;
    if (fstat(from, &status) < 0)
        return error_errno(error, "cannot look at \"%s\"", path.data);
    *bytes += status.st_size;
    if (*bytes > LAYER_BYTES_MAX)
        return error_set(error, ERROR_LIMIT, "its files are larger than 128 GiB");

    /* The order matters: a change of owner drops setuid bits and capabilities. */
    const struct timespec times[] = {status.st_mtim, status.st_mtim};
    return (copy_data(from, to) && fchown(to, status.st_uid, status.st_gid) == 0 &&
            fchmod(to, status.st_mode & ALLPERMS) == 0 && copy_xattrs(from, to) &&
            futimens(to, times) == 0) ||
           error_errno(error, "cannot copy \"%s\" from a lower layer", path.data);
}

static bool fill_all(const struct lenders *lenders, int64_t *bytes, struct error *error)
{
    AUTO_STRLIST struct strlist names = {0};
    AUTO_CLOSE int dir_fd = confined_open_dir(AT_FDCWD, LAYER_STAND_INS, false, error);
    if (dir_fd < 0 || !file_list(dir_fd, ".", &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!fill(lenders, dir_fd, names.items[i], bytes, error))
            return false;
    return file_remove_tree(AT_FDCWD, LAYER_STAND_INS, error);
}

bool layer_borrow(char **words, struct error *error)
{
    CLEANUP(lenders_clear) struct lenders lenders = {0};
    for (char **root = words + 1; *root; root++) {
        int fd = open(*root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
            return error_errno(error, "cannot open %s", *root);
        *ARRAY_PUSH(lenders.root_fds, lenders.count) = fd;
    }
    if (chdir(words[0]) < 0)
        return error_errno(error, "cannot enter %s", words[0]);

    AUTO_BUFFER struct buffer text = {0};
    if (!ids_become(0, error) || !file_read(LAYER_FACTS, KIB, &text, error))
        return false;
    AUTO_JSON struct json *facts = json_parse(buffer_text(&text), text.length, error);
    int64_t bytes = json_get_int(facts, "bytes", 0);
    if (!facts || !fill_all(&lenders, &bytes, error))
        return false;
    json_set_int(facts, "bytes", bytes);
    return layer_write_facts(AT_FDCWD, facts, error);
}
