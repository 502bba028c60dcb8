#include "daemon/helpers/shim/root.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/shim/boot_layer.h"
#include "daemon/helpers/shim/fs/mounts.h"
#include "daemon/helpers/shim/fs/tree.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/contract/supervisor.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define STAGE_SIZE (64 * MIB)
#define BUNDLE_MAX (16 * MIB)

/* The options of a mount must fit in a page, and paths may be long or hold commas. So directories
 * are named by their descriptors. */
struct overlay {
    struct buffer options;
    int *fds;
    size_t fd_count;
};

static void overlay_clear(struct overlay *overlay)
{
    for (size_t i = 0; i < overlay->fd_count; i++)
        fd_close(&overlay->fds[i]);
    memory_release(&overlay->fds);
    buffer_clear(&overlay->options);
}

static bool overlay_add(struct overlay *overlay, const char *prefix, const char *path,
                        struct error *error)
{
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return error_errno(error, "cannot open the layer %s", path);
    *ARRAY_PUSH(overlay->fds, overlay->fd_count) = fd;
    buffer_printf(&overlay->options, "%s/proc/self/fd/%d", prefix, fd);
    return true;
}

static bool mount_overlay(const struct boot *boot, const char *target, struct error *error)
{
    CLEANUP(overlay_clear) struct overlay overlay = {0};
    AUTO_FREE char *upper = path_join(boot->dir, SHIM_LAYER "/" SHIM_LAYER_FILES);
    AUTO_FREE char *work = path_join(boot->dir, SHIM_LAYER "/work");
    AUTO_FREE char *boot_layer = path_join(boot->dir, SHIM_BOOT_LAYER);

    if (!tree_make_root_dir(upper, boot->root_id, error) ||
        !tree_make_root_dir(work, boot->root_id, error) || !file_make_dirs(target, 0755, error) ||
        !overlay_add(&overlay, "userxattr,index=off,upperdir=", upper, error) ||
        !overlay_add(&overlay, ",workdir=", work, error) ||
        !overlay_add(&overlay, ",lowerdir=", boot_layer, error))
        return false;
    for (size_t i = 0; i < boot->layers.count; i++)
        if (!overlay_add(&overlay, ":", boot->layers.items[i], error))
            return false;

    if (mount("overlay", target, "overlay", MS_NODEV, overlay.options.data) < 0 ||
        mount(NULL, target, NULL, MS_SHARED, NULL) < 0) {
        error_errno(error, "cannot mount the image");
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s; this needs Linux 5.12, and %s on a local filesystem with extended "
                         "attributes, which BRIG_STATE_DIR can choose",
                         error->message, boot->dir);
    }
    return true;
}

/* A VM's root can replace these with links, which a later OCI runtime would then mount through. */
static bool check_mount_points(int root_fd, struct error *error)
{
    static const char *const points[] = {"dev", "proc", "sys"};

    for (size_t i = 0; i < ARRAY_COUNT(points); i++) {
        AUTO_CLOSE int fd = confined_open_dir(root_fd, points[i], true, error);

        if (fd < 0)
            return error_wrap(error, "the guest has damaged its root, which `brig rm` discards");
    }
    return true;
}

static bool copy_bundle(int own_fd, const char *path, struct error *error)
{
    AUTO_CLOSE int to = confined_open(own_fd, BOOT_LAYER_BUNDLE, O_WRONLY | O_CREAT, 0644, error);
    AUTO_CLOSE int from = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;

    if (to < 0 || !path)
        return to >= 0;

    ssize_t size = from < 0 ? -1 : sendfile(to, from, NULL, BUNDLE_MAX + 1);
    if (size < 0)
        return error_errno(error, "cannot copy the certificates in %s", path);
    return (size_t)size <= BUNDLE_MAX ||
           error_set(error, ERROR_LIMIT, "the certificates in %s are larger than %zu MiB", path,
                     BUNDLE_MAX / MIB);
}

static bool mount_own_files(struct root *root, int stage_fd, const struct boot *boot,
                            struct error *error)
{
    const char *name = path_base(GUEST_PROGRAM);

    root->own_fd = confined_open_dir(stage_fd, "own", true, error);
    if (root->own_fd < 0 || !copy_bundle(root->own_fd, boot->ca_bundle, error))
        return false;

    AUTO_CLOSE int program = open(boot->guest_program, O_PATH | O_CLOEXEC);
    if (program < 0 || symlinkat(name, root->own_fd, BOOT_LAYER_BROWSER) < 0)
        return error_errno(error, "cannot give the guest %s", boot->guest_program);

    AUTO_CLOSE int place = confined_open(root->own_fd, name, O_RDONLY | O_CREAT, 0755, error);
    if (place < 0 || !mounts_bind(program, place, MOUNT_READ_ONLY, error))
        return false;

    AUTO_CLOSE int target = confined_open_dir(root->fd, &GUEST_DIR[1], true, error);
    return target >= 0 && mounts_bind(root->own_fd, target, MOUNT_READ_ONLY, error);
}

static bool mount_workspace(struct root *root, const struct boot *boot, struct error *error)
{
    AUTO_CLOSE int home = confined_open_dir(root->fd, boot->plan.guest_home + 1, true, error);

    if (home < 0)
        return error_wrap(error, "cannot make the guest's home in its image");
    if (!boot->plan.workspace)
        return true;
    root->workspace_fd = mounts_open_source(boot->plan.workspace, error);
    return root->workspace_fd >= 0 && mounts_bind(root->workspace_fd, home, MOUNT_WRITABLE, error);
}

bool root_mount(struct root *root, const struct boot *boot, struct error *error)
{
    AUTO_FREE char *stage = path_join(boot->dir, STAGE_DIR);
    AUTO_FREE char *target = path_join(stage, STAGE_ROOT);

    *root = (struct root){-1, -1, -1};
    if (!file_make_dirs(stage, 0755, error))
        return false;

    AUTO_CLOSE int place = open(stage, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int stage_fd = mounts_tmpfs(place, STAGE_SIZE, 0755, 0, error);
    if (stage_fd < 0 || !mount_overlay(boot, target, error))
        return false;

    root->fd = confined_open_dir(stage_fd, STAGE_ROOT, false, error);
    return root->fd >= 0 && check_mount_points(root->fd, error) &&
           mount_own_files(root, stage_fd, boot, error) && mount_workspace(root, boot, error);
}

bool root_add_authority(const struct root *root, const char *pem, struct error *error)
{
    AUTO_CLOSE int fd =
        confined_open(root->own_fd, BOOT_LAYER_BUNDLE, O_WRONLY | O_APPEND, 0, error);
    AUTO_FREE char *text = text_printf("\n%s", pem);

    return fd >= 0 && fd_write_all(fd, text, strlen(text), error);
}
