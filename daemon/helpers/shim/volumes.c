#include "daemon/helpers/shim/volumes.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/shim/fs/mounts.h"
#include "daemon/lib/contract/control.h"
#include "daemon/lib/ids.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

static int open_parent(int root_fd, const char *path, bool create, struct error *error)
{
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *parent = text_slice(path, slash ? (size_t)(slash - path) : 0);

    return confined_open_dir(root_fd, parent, create, error);
}

static bool mount_memory(struct volumes *volumes, int home_fd, const char *path, int64_t size_bytes,
                         struct error *error)
{
    AUTO_CLOSE int target = confined_open_dir(home_fd, path, true, error);
    int fd = target < 0 ? -1 : mounts_tmpfs(target, size_bytes, 0700, IDS_USER, error);

    if (fd >= 0)
        *ARRAY_PUSH(volumes->in_memory, volumes->in_memory_count) =
            (struct memory_volume){path, fd};
    return fd >= 0;
}

static bool persist_dir(int workspace_fd, int home_fd, const char *path, struct error *error)
{
    AUTO_CLOSE int source = confined_open_dir(workspace_fd, path, true, error);
    AUTO_CLOSE int target = source < 0 ? -1 : confined_open_dir(home_fd, path, true, error);

    return target >= 0 && mounts_bind(source, target, MOUNT_WRITABLE, error);
}

static bool persist_file(struct mirror *mirror, int workspace_fd, int home_fd, const char *path,
                         struct error *error)
{
    AUTO_CLOSE int host = open_parent(workspace_fd, path, true, error);
    int guest = host < 0 ? -1 : open_parent(home_fd, path, true, error);

    return guest >= 0 && mirror_add(mirror, fd_steal(&host), guest, path_base(path), error);
}

bool volumes_mount(struct volumes *volumes, uv_loop_t *loop, const struct boot *boot,
                   const struct root *root, struct error *error)
{
    AUTO_CLOSE int home_fd = confined_open_dir(root->fd, boot->plan.guest_home + 1, false, error);

    *volumes = (struct volumes){.home = boot->plan.guest_home, .stamps = json_new(JSON_OBJECT)};
    for (size_t i = 0; home_fd >= 0 && i < boot->plan.mount_count; i++) {
        const struct plan_mount *mount = &boot->plan.mounts[i];
        const char *path = path_within(mount->target, boot->plan.guest_home);
        bool mounted;

        if (mount->kind != PLAN_MEMORY && mount->kind != PLAN_PERSISTED)
            continue;
        if (mount->kind == PLAN_MEMORY) {
            mounted = mount_memory(volumes, home_fd, path, mount->size_bytes, error);
        } else if (mount->is_file) {
            if (!volumes->mirror)
                volumes->mirror = mirror_new(loop, file_stamp_of(boot->dir).inode);
            mounted = persist_file(volumes->mirror, root->workspace_fd, home_fd, path, error);
        } else {
            mounted = persist_dir(root->workspace_fd, home_fd, path, error);
        }
        if (!mounted)
            return error_wrap(error, "cannot mount %s of the workspace %s", path,
                              boot->plan.workspace);
    }
    return home_fd >= 0;
}

static const char *path_in_home(const struct volumes *volumes, const struct json *request)
{
    const char *path = json_get_string(request, "path");

    return path && path[0] == '/' ? path_within(path, volumes->home) : path;
}

static bool is_in_memory(const struct volumes *volumes, int volume_fd, int dir_fd, const char *name)
{
    struct stat volume, dir;
    struct statfs filesystem;

    /* The device is compared too, since the workspace itself may be on a tmpfs. */
    return fstat(volume_fd, &volume) == 0 && fstat(dir_fd, &dir) == 0 &&
           volume.st_dev == dir.st_dev && fstatfs(dir_fd, &filesystem) == 0 &&
           filesystem.f_type == TMPFS_MAGIC && !mirror_has(volumes->mirror, dir_fd, name);
}

/* Opens the directory of a file that is sure to be in memory alone. */
static int open_memory_dir(const struct volumes *volumes, const char *path, bool create,
                           struct error *error)
{
    for (size_t i = volumes->in_memory_count; path && path_is_plain(path) && i-- > 0;) {
        const struct memory_volume *volume = &volumes->in_memory[i];
        const char *rest = path_within(path, volume->path);

        if (!rest || !*rest)
            continue;

        AUTO_CLOSE int fd = open_parent(volume->fd, rest, create, error);
        if (fd < 0 || is_in_memory(volumes, volume->fd, fd, path_base(rest)))
            return fd_steal(&fd);
        break;
    }
    error_set(error, ERROR_REFUSED,
              "%s is not on a tmpfs volume, so it would reach the disk; fix the profile's volumes",
              path ? path : "a credential file");
    return -1;
}

static bool write_or_delete(int dir_fd, const char *name, const struct json *contents, mode_t mode,
                            struct error *error)
{
    if (contents->length)
        return confined_replace(dir_fd, name, &(struct buffer){contents->text, contents->length},
                                mode, error);
    return unlinkat(dir_fd, name, 0) == 0 || errno == ENOENT ||
           error_errno(error, "cannot delete %s", name);
}

bool volumes_put_file(struct volumes *volumes, const struct json *request, struct json *reply,
                      struct error *error)
{
    const char *path = path_in_home(volumes, request);
    const char *stamp = json_get_string(request, "stamp");
    const struct json *contents = json_get(request, "contents");
    bool is_known = path && stamp && text_equal(json_get_string(volumes->stamps, path), stamp);
    bool writes = !is_known && json_is(contents, JSON_STRING);

    json_set_bool(reply, "written", writes);
    if (is_known)
        return true;

    AUTO_CLOSE int dir_fd = open_memory_dir(volumes, path, true, error);
    if (dir_fd < 0)
        return false;
    if (writes && !write_or_delete(dir_fd, path_base(path), contents,
                                   json_get_int(request, "mode", 0600) & ACCESSPERMS, error))
        return false;
    json_set_string(volumes->stamps, path, stamp);
    return true;
}

bool volumes_get_file(const struct volumes *volumes, const struct json *request, struct json *reply,
                      struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer contents = {0};
    const char *path = path_in_home(volumes, request);
    AUTO_CLOSE int dir_fd = open_memory_dir(volumes, path, false, error);

    if (dir_fd < 0 || !confined_read(dir_fd, path_base(path), CONTROL_FILE_MAX, &contents, error))
        return false;
    json_set(reply, "contents",
             json_new_scalar(JSON_STRING, buffer_text(&contents), contents.length));
    return true;
}
