#include "daemon/helpers/shim/view/view.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/boot_record.h"
#include "daemon/files/private_config.h"
#include "daemon/files/sweep.h"
#include "daemon/helpers/shim/fs/mounts.h"
#include "daemon/helpers/shim/view/guard.h"
#include "daemon/lib/ids.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool view_sources(const char *instance_dir, bool writable, struct strlist *dirs,
                  struct error *error)
{
    AUTO_LAYOUT struct layout layout = {0};
    if (!layout_load(&layout, instance_dir, error))
        return false;
    for (size_t i = 0; i < layout.tree_count; i++) {
        const struct tree *tree = &layout.trees[i];
        if (tree->layer)
            strlist_add(dirs, tree->layer);
        if (!tree_is_in_workspace(tree) && (!writable || (!tree->read_only && !tree->layer)))
            strlist_add(dirs, tree->source);
    }
    if (layout.tree_count > 0)
        strlist_take(dirs, layout_path(instance_dir, PRIVATE_CONFIG_DIR));
    return true;
}

/* An image keeps /root to root, and a project may lie below it. */
static bool open_the_way(int root_fd, const char *path, struct error *error)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        AUTO_FREE char *dir = text_slice(path, (size_t)(slash - path));
        AUTO_CLOSE int fd = confined_open_dir(root_fd, dir, true, error);
        struct stat status, root;
        if (fd < 0)
            return false;
        if (fstat(fd, &status) < 0 || fstat(root_fd, &root) < 0)
            return error_errno(error, "cannot look at /%s", dir);
        if (status.st_dev != root.st_dev)
            break; /* from here on the directories are the host's */
        if (!(status.st_mode & S_IXOTH) && fchmod(fd, (status.st_mode & ALLPERMS) | S_IXOTH) < 0)
            return error_errno(error, "cannot let the guest's user into /%s", dir);
    }
    return true;
}

static int open_target(int root_fd, const char *target, struct error *error)
{
    int fd = open_the_way(root_fd, target + 1, error)
                 ? confined_open_dir(root_fd, target + 1, true, error)
                 : -1;
    if (fd < 0)
        error_wrap(error, "cannot mount %s in the guest", target);
    return fd;
}

/* With no source, the directory that the guest has there already is bound on itself. */
static bool bind_dir(int root_fd, const char *source, const char *target, bool read_only,
                     struct error *error)
{
    AUTO_CLOSE int target_fd = open_target(root_fd, target, error);
    AUTO_CLOSE int source_fd = target_fd >= 0 && source ? mounts_open_source(source, error) : -1;
    return target_fd >= 0 && (source_fd >= 0 || !source) &&
           (mounts_bind(source ? source_fd : target_fd, target_fd,
                        read_only ? MOUNT_READ_ONLY : MOUNT_WRITABLE, error) ||
            error_wrap(error, "%s", target));
}

static bool mount_overlay(int root_fd, const struct tree *tree, struct error *error)
{
    AUTO_CLOSE int lower_fd = mounts_open_source(tree->source, error);
    if (lower_fd < 0)
        return false;
    AUTO_CLOSE int layer_fd = mounts_open_source(tree->layer, error);
    if (layer_fd < 0)
        return false;
    AUTO_CLOSE int target_fd = open_target(root_fd, tree->target, error);
    if (target_fd < 0)
        return false;

    AUTO_FREE char *target = text_printf("/proc/self/fd/%d", target_fd);
    AUTO_FREE char *options =
        text_printf("lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d/upper,"
                    "workdir=/proc/self/fd/%d/work,userxattr",
                    lower_fd, layer_fd, layer_fd);
    return mount("overlay", target, "overlay", MS_NOSUID | MS_NODEV, options) == 0 ||
           error_errno(error, "cannot lay a private layer over %s", tree->source);
}

static bool mount_guarded(int root_fd, const struct tree *tree, struct guard *guard,
                          struct json *record, struct error *error)
{
    const char *source = tree_is_in_workspace(tree) ? NULL : tree->source;
    if (!bind_dir(root_fd, source, tree->target, tree->read_only, error))
        return false;
    AUTO_CLOSE int lower_fd = open_target(root_fd, tree->target, error);
    if (lower_fd < 0 || !bind_dir(root_fd, NULL, tree->target, tree->read_only, error))
        return false;
    int upper_fd = open_target(root_fd, tree->target, error);
    return upper_fd >= 0 && guard_add(guard, tree, fd_steal(&lower_fd), upper_fd, record, error);
}

static bool mount_unguarded(int root_fd, const struct tree *tree, struct error *error)
{
    return tree->kind == TREE_OVERLAY
               ? mount_overlay(root_fd, tree, error)
               : bind_dir(root_fd, tree->source, tree->target, tree->read_only, error);
}

static bool has_guarded_tree(const struct layout *layout)
{
    for (size_t i = 0; i < layout->tree_count; i++)
        if (tree_is_guarded(&layout->trees[i]))
            return true;
    return false;
}

static bool mount_trees(const char *instance_dir, int root_fd, const struct layout *layout,
                        struct guard *guard, struct error *error)
{
    AUTO_JSON struct json *record = json_new(JSON_ARRAY);
    for (size_t i = 0; i < layout->tree_count; i++) {
        const struct tree *tree = &layout->trees[i];
        if (tree_is_guarded(tree) ? !mount_guarded(root_fd, tree, guard, record, error)
                                  : !mount_unguarded(root_fd, tree, error))
            return false;
    }
    if (!guard)
        return true;
    AUTO_FREE char *configs = layout_path(instance_dir, PRIVATE_CONFIG_DIR);
    return bind_dir(root_fd, configs, LAYOUT_GUEST_DIR "/" PRIVATE_CONFIG_DIR, false, error) &&
           boot_record_save(record, instance_dir, error) && guard_start(guard, error);
}

/* Git has no capabilities, and when root runs brig it does not own the project's files either. So
 * the children of this thread, and of the guard's that it starts, are lent one. The kernel passes
 * it on only if the group is the one that files are made with. Raw calls change this thread alone.
 */
static bool set_child_access(gid_t group, bool reads_all, struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_setresgid, group, group, group) < 0 || syscall(SYS_capget, &header, sets) < 0)
        return error_errno(error, "cannot change the shim's group");
    setfsgid(IDS_USER);
    prctl(PR_SET_DUMPABLE, 1, 0, 0, 0); /* a change of group clears it, and the shim needs it */

    sets[0].inheritable = reads_all ? CAP_TO_MASK(CAP_DAC_OVERRIDE) : 0;
    return (syscall(SYS_capset, &header, sets) == 0 &&
            (!reads_all ||
             prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0) == 0)) ||
           error_errno(error, "cannot set the capabilities of git");
}

bool view_start(const char *instance_dir, int root_fd, struct journal *journal, struct error *error)
{
    AUTO_LAYOUT struct layout layout = {0};
    if (!layout_load(&layout, instance_dir, error))
        return false;
    if (!has_guarded_tree(&layout))
        return mount_trees(instance_dir, root_fd, &layout, NULL, error);

    struct guard *guard = guard_new(&layout, instance_dir, journal, error);
    gid_t group = getgid();
    return guard && set_child_access(IDS_USER, true, error) &&
           mount_trees(instance_dir, root_fd, guard_layout(guard), guard, error) &&
           set_child_access(group, false, error);
}

void view_finish(const char *instance_dir)
{
    AUTO_FREE char *record = layout_path(instance_dir, BOOT_RECORD_FILE);
    if (file_stamp_of(record).inode == 0)
        return;
    AUTO_ERROR struct error ignored = {0};
    AUTO_STRLIST struct strlist appeared = {0};
    AUTO_FREE char *scratch_dir = layout_path(instance_dir, "sweep");
    gid_t group = getgid();
    if (set_child_access(IDS_USER, true, &ignored))
        sweep_run(instance_dir, scratch_dir, &appeared, &ignored);
    set_child_access(group, false, &ignored);
}
