#include "daemon/helpers/layer/extract.h"

#include "common/confined.h"
#include "common/digest.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/layer/decompress.h"
#include "daemon/helpers/layer/layer.h"
#include "daemon/lib/contract/layer.h"

#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    NOBODY = 65534, /* also the last id that every sandbox has */
    PERMISSIONS = 07777,
    PRIVATE_MODE = 0700,
    IMPLIED_DIR_MODE = 0755,
};

struct dated_dir {
    char *path;
    struct timespec times[2];
};

/* One entry, and where it goes. */
struct item {
    struct archive *archive;
    struct archive_entry *entry;
    const char *path;
    int dir_fd;
    const char *name;
    uid_t uid;
    gid_t gid;
    mode_t mode;
    bool needs_owner; /* it is not, or may not be, made with that uid and gid */
    struct timespec times[2];
};

void extraction_clear(struct extraction *extraction)
{
    for (size_t i = 0; i < extraction->dated_dir_count; i++)
        free(extraction->dated_dirs[i].path);
    free(extraction->dated_dirs);
    free(extraction->dir);
    fd_close(&extraction->dir_fd);
    fd_close(&extraction->root_fd);
}

bool layer_keeps_xattr(const char *name)
{
    return text_equal(name, "security.capability") ||
           (text_after(name, "user.") && !text_after(name, "user.overlay."));
}

/* A path from the archive as a plain one, or "" for the root. An absolute path starts there too. */
static char *plain_path(const char *raw, struct error *error)
{
    if (!raw || strlen(raw) >= PATH_MAX) {
        error_set(error, ERROR_LIMIT, "a path is missing, or longer than %d bytes", PATH_MAX);
        return NULL;
    }
    if (path_goes_up(raw)) {
        error_set(error, ERROR_REFUSED, "the path \"%s\" leads out of the image", raw);
        return NULL;
    }
    AUTO_FREE char *folded = path_fold("/", raw);
    return text_copy(folded + 1);
}

/* Splits a plain path: returns its directory as a new string. */
static char *split_path(const char *path, const char **name)
{
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    return text_slice(path, slash ? (size_t)(slash - path) : 0);
}

static int open_dir(const struct extraction *extraction, const char *dir, bool create,
                    struct error *error)
{
    int fd = confined_open_dir(extraction->root_fd, dir, create, error);
    if (fd < 0 && error->code == ERROR_REFUSED)
        error_set(error, ERROR_REFUSED, "the path \"%s\" leads through a link or a file", dir);
    return fd;
}

static bool make_opaque(int dir_fd, const char *name)
{
    AUTO_CLOSE int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && fsetxattr(fd, OPAQUE_XATTR, "y", 1, 0) == 0;
}

/* No other device is ever made. */
static bool is_whiteout(const struct extraction *extraction, const char *path)
{
    AUTO_ERROR struct error absent = {0};
    struct stat status;
    return confined_stat(extraction->root_fd, path, &status, &absent) && S_ISCHR(status.st_mode);
}

/* A layer may delete a directory and fill it anew, with no entry for the directory itself. */
static bool replace_whiteout(const struct extraction *extraction, const char *dir)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *path = text_copy(dir);
    while (!is_whiteout(extraction, path)) {
        char *slash = strrchr(path, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    const char *name;
    AUTO_FREE char *parent = split_path(path, &name);
    AUTO_CLOSE int parent_fd = open_dir(extraction, parent, false, &ignored);
    return unlinkat(parent_fd, name, 0) == 0 && mkdirat(parent_fd, name, IMPLIED_DIR_MODE) == 0 &&
           make_opaque(parent_fd, name);
}

static bool enter_dir(struct extraction *extraction, struct item *item, struct error *error)
{
    AUTO_FREE char *dir = split_path(item->path, &item->name);
    if (!text_equal(dir, extraction->dir)) {
        fd_close(&extraction->dir_fd);
        memory_release(&extraction->dir);
        extraction->dir_fd = open_dir(extraction, dir, true, error);
        if (extraction->dir_fd < 0 && replace_whiteout(extraction, dir)) {
            error_clear(error);
            extraction->dir_fd = open_dir(extraction, dir, true, error);
        }
        if (extraction->dir_fd < 0)
            return false;
        extraction->dir = STEAL(dir);
    }
    item->dir_fd = extraction->dir_fd;
    return true;
}

static bool set_attributes(const struct item *item, int fd)
{
    /* The order matters: a change of owner drops setuid bits and capabilities. */
    if ((item->needs_owner && fchown(fd, item->uid, item->gid) < 0) || fchmod(fd, item->mode) < 0)
        return false;

    const char *name;
    const void *value;
    size_t size;
    archive_entry_xattr_reset(item->entry);
    while (archive_entry_xattr_next(item->entry, &name, &value, &size) == ARCHIVE_OK) {
        if (layer_keeps_xattr(name) && fsetxattr(fd, name, value, size, 0) < 0 && errno != ENOTSUP)
            return false;
    }
    return true;
}

static bool write_data(const struct item *item, int fd)
{
    la_int64_t end = 0;
    for (;;) {
        const void *block;
        size_t size;
        la_int64_t offset;
        int status = archive_read_data_block(item->archive, &block, &size, &offset);
        if (status == ARCHIVE_EOF)
            break;
        if (status != ARCHIVE_OK) {
            errno = EBADMSG;
            return false;
        }
        for (size_t done = 0; done < size;) {
            ssize_t count = pwrite(fd, (const char *)block + done, size - done, offset + done);
            if (count < 0)
                return false;
            done += count;
        }
        end = offset + (la_int64_t)size;
    }

    /* A sparse file may end in a hole. */
    la_int64_t size = archive_entry_size(item->entry);
    return end == size || ftruncate(fd, size) == 0;
}

/* Each of the makers fails with errno set, and with EEXIST before it has done anything. */

static bool make_file(const struct item *item)
{
    AUTO_CLOSE int fd =
        openat(item->dir_fd, item->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
    return fd >= 0 && write_data(item, fd) && set_attributes(item, fd) &&
           futimens(fd, item->times) == 0;
}

static bool make_dir(const struct item *item)
{
    if (mkdirat(item->dir_fd, item->name, PRIVATE_MODE) < 0 && errno != EEXIST)
        return false;
    AUTO_CLOSE int fd =
        openat(item->dir_fd, item->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        errno = EEXIST;
    return fd >= 0 && set_attributes(item, fd);
}

static bool set_owner_and_times(const struct item *item)
{
    return fchownat(item->dir_fd, item->name, item->uid, item->gid, AT_SYMLINK_NOFOLLOW) == 0 &&
           utimensat(item->dir_fd, item->name, item->times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool make_symlink(const struct item *item)
{
    const char *target = archive_entry_symlink(item->entry);
    return symlinkat(target ? target : "", item->dir_fd, item->name) == 0 &&
           set_owner_and_times(item);
}

static bool make_fifo(const struct item *item)
{
    return mkfifoat(item->dir_fd, item->name, PRIVATE_MODE) == 0 && set_owner_and_times(item) &&
           fchmodat(item->dir_fd, item->name, item->mode, 0) == 0;
}

/* Says whether a maker's failure was a whiteout or an earlier entry in its way, now removed. */
static bool make_way(const struct item *item)
{
    AUTO_ERROR struct error error = {0};
    return errno == EEXIST && file_remove_tree(item->dir_fd, item->name, &error);
}

static bool extract_dir(struct extraction *extraction, const struct item *item)
{
    struct dated_dir *dated = ARRAY_PUSH(extraction->dated_dirs, extraction->dated_dir_count);
    *dated = (struct dated_dir){text_copy(item->path), {item->times[0], item->times[1]}};

    /* What it replaces hid the lower layers' directory, so it must too. */
    return make_dir(item) ||
           (make_way(item) && make_dir(item) && make_opaque(item->dir_fd, item->name));
}

static bool make_hard_link(const struct item *item, int dir_fd, const char *name)
{
    return linkat(dir_fd, name, item->dir_fd, item->name, 0) == 0 ||
           (make_way(item) && linkat(dir_fd, name, item->dir_fd, item->name, 0) == 0);
}

/* For a target that only a lower layer can have. */
static bool link_to_stand_in(struct extraction *extraction, const struct item *item,
                             const char *target, struct error *error)
{
    AUTO_FREE char *stand_in =
        text_printf(LAYER_STAND_INS "/%s", digest_of(target, strlen(target)).hex);
    AUTO_CLOSE int fd =
        confined_open(extraction->layer_fd, stand_in, O_WRONLY | O_CREAT, PRIVATE_MODE, error);
    extraction->borrows = true;
    return fd >= 0 && fd_write_all(fd, target, strlen(target), error) &&
           (make_hard_link(item, extraction->layer_fd, stand_in) ||
            error_errno(error, "cannot link it to \"%s\"", target));
}

static bool extract_hard_link(struct extraction *extraction, const struct item *item,
                              struct error *error)
{
    AUTO_FREE char *target = plain_path(archive_entry_hardlink(item->entry), error);
    if (!target)
        return false;
    if (text_equal(target, item->path))
        return true;

    const char *name;
    AUTO_FREE char *dir = split_path(target, &name);
    AUTO_CLOSE int dir_fd = open_dir(extraction, dir, false, error);
    if (dir_fd < 0 && !error_forgive(error, ERROR_NOT_FOUND))
        return false;
    if (dir_fd >= 0 && !is_whiteout(extraction, target)) {
        if (make_hard_link(item, dir_fd, name))
            return true;
        if (errno != ENOENT)
            return error_errno(error, "cannot link it to \"%s\"", target);
    }
    return link_to_stand_in(extraction, item, target, error);
}

/* A whiteout hides what lower layers have, and never what its own layer has. */
static bool extract_whiteout(struct extraction *extraction, const struct item *item,
                             struct error *error)
{
    const char *hidden = item->name + strlen(WHITEOUT_PREFIX);
    bool done = true;
    if (text_equal(item->path, OPAQUE_WHITEOUT))
        extraction->hides_lower = true;
    else if (text_equal(item->name, OPAQUE_WHITEOUT))
        done = make_opaque(item->dir_fd, ".");
    else if (!path_is_plain(hidden))
        return error_set(error, ERROR_REFUSED, "it is a whiteout of no file");
    else if (mknodat(item->dir_fd, hidden, S_IFCHR, 0) < 0)
        done = errno == EEXIST &&
               (make_opaque(item->dir_fd, hidden) || errno == ENOTDIR || errno == ELOOP);
    return done || error_errno(error, "cannot make a whiteout");
}

static bool extract_item(struct extraction *extraction, struct item *item, struct error *error)
{
    if (!enter_dir(extraction, item, error))
        return false;
    if (text_after(item->name, WHITEOUT_PREFIX))
        return extract_whiteout(extraction, item, error);
    if (archive_entry_hardlink(item->entry))
        return extract_hard_link(extraction, item, error);

    bool (*make)(const struct item *);
    switch (archive_entry_filetype(item->entry)) {
    case AE_IFDIR:
        return extract_dir(extraction, item) || error_errno(error, "cannot make the directory");
    case AE_IFREG:
        make = make_file;
        break;
    case AE_IFLNK:
        make = make_symlink;
        break;
    case AE_IFIFO:
        make = make_fifo;
        break;
    default:
        return true; /* The guest's devices are the runtime's to give. */
    }
    if (make(item) || (make_way(item) && make(item)))
        return true;
    return errno == EBADMSG ? error_set(error, ERROR_INVALID, "the archive is damaged or cut short")
                            : error_errno(error, "cannot write it");
}

static uid_t mapped_id(la_int64_t id)
{
    return id >= 0 && id < NOBODY ? (uid_t)id : NOBODY;
}

bool extract_entry(struct extraction *extraction, struct archive *archive,
                   struct archive_entry *entry, struct error *error)
{
    AUTO_FREE char *path = plain_path(archive_entry_pathname(entry), error);
    if (!path)
        return false;
    if (!*path)
        return true; /* The root's own mode comes from the writable layer. */

    la_int64_t size = archive_entry_size(entry);
    if (size < 0 || size > LAYER_BYTES_MAX - extraction->bytes)
        return error_set(error, ERROR_LIMIT, "its files are larger than 128 GiB");
    extraction->bytes += size;

    struct timespec modified = {archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)};
    struct item item = {
        .archive = archive,
        .entry = entry,
        .path = path,
        .uid = mapped_id(archive_entry_uid(entry)),
        .gid = mapped_id(archive_entry_gid(entry)),
        .mode = archive_entry_perm(entry) & PERMISSIONS,
        .times = {modified, modified},
    };
    item.needs_owner = item.uid || item.gid || extraction->has_groups;
    extraction->has_groups |= item.gid && archive_entry_filetype(entry) == AE_IFDIR;
    return extract_item(extraction, &item, error) || error_wrap(error, "entry \"%s\"", path);
}

void extract_finish(struct extraction *extraction)
{
    for (size_t i = 0; i < extraction->dated_dir_count; i++) {
        const struct dated_dir *dated = &extraction->dated_dirs[i];
        AUTO_ERROR struct error replaced = {0};
        AUTO_CLOSE int fd = confined_open_dir(extraction->root_fd, dated->path, false, &replaced);
        if (fd >= 0)
            futimens(fd, dated->times);
    }
}
