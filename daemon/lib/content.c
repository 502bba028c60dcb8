#include "daemon/lib/content.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 64 * 1024,
    CLONE_SIZE_MIN = 64 * 1024, /* a smaller file is written as quickly as it is cloned */
};

#define NS_PER_SECOND 1000000000

/* An entry that has been opened: a file's descriptor, or a link's target. */
struct opened {
    enum content_mode mode;
    int fd;
    struct stat status;
    char *target;
};

static void opened_close(struct opened *opened)
{
    fd_close(&opened->fd);
    memory_release(&opened->target);
}

enum content_mode content_mode_of(mode_t mode)
{
    if (S_ISREG(mode))
        return mode & S_IXUSR ? CONTENT_PROGRAM : CONTENT_FILE;
    return S_ISLNK(mode) ? CONTENT_LINK : CONTENT_ABSENT;
}

bool content_equal(const struct content *a, const struct content *b)
{
    return a->mode == b->mode &&
           (a->mode == CONTENT_ABSENT || text_equal(a->digest.hex, b->digest.hex));
}

static bool open_entry(struct opened *opened, int dir_fd, const char *name, struct error *error)
{
    *opened = (struct opened){
        .fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    if (opened->fd >= 0) {
        if (fstat(opened->fd, &opened->status) < 0)
            return error_errno(error, "cannot look at it");
        opened->mode = content_mode_of(opened->status.st_mode);
        return true;
    }
    if (errno != ELOOP) {
        error_errno(error, "cannot read it");
        bool is_file = fstatat(dir_fd, name, &opened->status, AT_SYMLINK_NOFOLLOW) == 0 &&
                       S_ISREG(opened->status.st_mode);
        return error_forgive(error, is_file ? ERROR_NOT_FOUND : error->code);
    }

    opened->target = path_read_link(dir_fd, name);
    if (!opened->target)
        return errno == ENOENT || error_errno(error, "cannot read the link");
    opened->mode = CONTENT_LINK;
    opened->status.st_size = (off_t)strlen(opened->target);
    return true;
}

/* Reads `fd` to its end, and passes the bytes to whichever of `bytes` and `to_fd` is given. */
static bool pump(int fd, uint64_t limit, struct buffer *bytes, int to_fd, struct content *content,
                 struct error *error)
{
    struct digest_stream *stream = digest_start();
    char chunk[CHUNK_SIZE];
    bool pumped = true;
    for (ssize_t got; pumped && (got = read(fd, chunk, sizeof chunk)) != 0;) {
        if (got < 0) {
            pumped = errno == EINTR || error_errno(error, "cannot read it");
            continue;
        }
        digest_add(stream, chunk, (size_t)got);
        content->size += (uint64_t)got;
        if (bytes)
            buffer_add(bytes, chunk, (size_t)got);
        pumped = content->size > limit
                     ? error_set(error, ERROR_LIMIT, "it is too large")
                     : to_fd < 0 || fd_write_all(to_fd, chunk, (size_t)got, error);
    }
    content->digest = digest_finish(stream);
    return pumped;
}

static void describe_link(const struct opened *link, struct content *content)
{
    content->size = (uint64_t)link->status.st_size;
    content->digest = digest_of(link->target, content->size);
}

bool content_read(int dir_fd, const char *name, uint64_t limit, struct content *content,
                  struct buffer *bytes, struct error *error)
{
    CLEANUP(opened_close) struct opened opened;
    bool is_open = open_entry(&opened, dir_fd, name, error);
    *content = (struct content){opened.mode};
    if (!is_open || opened.mode == CONTENT_ABSENT)
        return is_open;
    if ((uint64_t)opened.status.st_size > limit)
        return error_set(error, ERROR_LIMIT, "it is too large");
    if (!opened.target)
        return pump(opened.fd, limit, bytes, -1, content, error);
    describe_link(&opened, content);
    if (bytes)
        buffer_add_text(bytes, opened.target);
    return true;
}

bool content_read_path(int root_fd, const char *path, uint64_t limit, struct content *content,
                       struct buffer *bytes, struct error *error)
{
    AUTO_CLOSE int dir_fd = confined_open_parent(root_fd, path, false, error);
    *content = (struct content){0};
    if (dir_fd >= 0)
        return content_read(dir_fd, path_base(path), limit, content, bytes, error);
    return error_forgive(error, ERROR_NOT_FOUND) || error_forgive(error, ERROR_REFUSED);
}

static bool keep_times(int fd, const struct stat *original)
{
    int64_t modified_ns = file_stamp_from(original).modified_ns;
    const struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {modified_ns / NS_PER_SECOND, modified_ns % NS_PER_SECOND},
    };
    return modified_ns < 0 || futimens(fd, times) == 0;
}

static bool copy_file(const struct content_copy *copy, const struct opened *from,
                      struct content *content, struct error *error)
{
    mode_t permissions = from->status.st_mode & ACCESSPERMS;
    if (copy->is_owners)
        permissions = (permissions & 0755) | 0600;
    AUTO_CLOSE int fd =
        openat(copy->to_dir_fd, copy->to_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (fd < 0)
        return error_errno(error, "cannot write it");

    uint64_t limit = copy->bytes_left ? *copy->bytes_left : UINT64_MAX;
    bool is_cloned = from->status.st_size >= CLONE_SIZE_MIN && disk_clone(from->fd, fd);
    if (!pump(is_cloned ? fd : from->fd, limit, NULL, is_cloned ? -1 : fd, content, error))
        return false;
    if (copy->bytes_left)
        *copy->bytes_left -= content->size;
    if ((copy->keeps_times && !keep_times(fd, &from->status)) ||
        (copy->durability == FILE_DURABLE && fsync(fd) < 0))
        return error_errno(error, "cannot write it");
    return true;
}

bool content_copy(const struct content_copy *copy, struct content *content, struct error *error)
{
    CLEANUP(opened_close) struct opened from;
    bool is_open = open_entry(&from, copy->from_dir_fd, copy->from_name, error);
    *content = (struct content){from.mode};
    if (!is_open || from.mode == CONTENT_ABSENT)
        return is_open;
    if (!from.target)
        return copy_file(copy, &from, content, error);
    describe_link(&from, content);
    return symlinkat(from.target, copy->to_dir_fd, copy->to_name) == 0 ||
           error_errno(error, "cannot make the link");
}
