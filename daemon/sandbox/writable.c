#include "daemon/sandbox/writable.h"

#include "common/guest_dirs.h"
#include "common/path.h"
#include "daemon/plan/mounts.h"

bool writable_check(const struct plan *plan, struct error *error)
{
    AUTO_FREE char *self = path_self(error);
    if (!self)
        return false;

    const struct plan_mount *mount = plan_find_mount(plan, self);
    return !mount || !plan_mount_is_writable(plan, mount) ||
           error_set(
               error, ERROR_REFUSED,
               "the guest could replace brig's own programs in %s; install brig elsewhere, with "
               "`./bootstrap install`, or pass --review",
               mount->source);
}

bool writable_record(const struct plan *plan, const char *state_dir, struct error *error)
{
    for (size_t i = 0; i < plan->mount_count; i++)
        if (plan_mount_is_writable(plan, &plan->mounts[i]) &&
            plan->mounts[i].kind != PLAN_PERSISTED &&
            !guest_dirs_add(state_dir, plan->mounts[i].source, error))
            return false;
    return true;
}
