#include "daemon/helpers/shim/vm.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/shim/view/view.h"
#include "daemon/lib/contract/supervisor.h"
#include "daemon/lib/vm_assets.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

void vm_join_kvm_group(void)
{
    struct stat device;

    if (geteuid() == 0 && stat(KVM_DEVICE, &device) == 0)
        setgroups(1, &device.st_gid);
}

static bool stage_assets(const struct boot *boot, struct error *error)
{
    AUTO_FREE char *kernel = assets_find_kernel(boot->assets, error);
    AUTO_FREE char *staged_kernel = path_join(boot->dir, STAGE_DIR "/" STAGE_KERNEL);
    AUTO_FREE char *staged_initrd = path_join(boot->dir, STAGE_DIR "/" STAGE_INITRD);

    if (!kernel)
        return false;
    if (mknod(staged_kernel, S_IFREG, 0) < 0 ||
        mount(kernel, staged_kernel, NULL, MS_BIND, NULL) < 0)
        return error_errno(error, "cannot use the kernel %s", kernel);

    AUTO_CLOSE int fd = open(staged_initrd, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno(error, "cannot make the initrd");
    return assets_write_initrd(boot->assets, boot->guest_program, boot->plan.docker, fd, error);
}

/* The guest can replace the directory with a link, so virtiofsd is never given its path. */
static bool stage_cached_dir(const struct boot *boot, int root_fd, struct error *error)
{
    AUTO_ERROR struct error absent = {0};
    AUTO_STRLIST struct strlist shared = {0};
    AUTO_CLOSE int fd = confined_open_dir(root_fd, &GUEST_CACHED_DIR[1], false, &absent);
    AUTO_FREE char *source = text_printf("/proc/self/fd/%d", fd);
    AUTO_FREE char *target = path_join(boot->dir, STAGE_DIR "/" STAGE_CACHED);

    strlist_add(&shared, boot->plan.guest_home);
    if (!view_sources(boot->dir, false, &shared, error))
        return false;
    for (size_t i = 0; i < shared.count; i++)
        if (path_within(shared.items[i], GUEST_CACHED_DIR))
            return true;
    if (fd >= 0 && (mkdir(target, 0755) < 0 || mount(source, target, NULL, MS_BIND, NULL) < 0))
        return error_errno(error, "cannot bind the guest's " GUEST_CACHED_DIR);
    return true;
}

bool vm_stage(const struct boot *boot, int root_fd, struct error *error)
{
    return stage_assets(boot, error) && stage_cached_dir(boot, root_fd, error);
}
