#include "daemon/sandbox/writable.h"

#include "common/guest_dirs.h"
#include "common/path.h"
#include "daemon/plan/mounts.h"

static bool check_unreachable(const struct plan *plan, const char *program, struct error *error)
{
    const struct plan_mount *mount = plan_find_mount(plan, program);

    return !mount || !plan_mount_is_writable(plan, mount) ||
           error_set(
               error, ERROR_REFUSED,
               "the guest could replace brig's own programs in %s; install brig elsewhere, with "
               "`./bootstrap install`, or pass --review",
               mount->source);
}

/* An installation has brigd in one directory, and all of its helpers in another. */
bool writable_check(const struct plan *plan, struct error *error)
{
    AUTO_FREE char *self = path_self(error);
    if (!self || !check_unreachable(plan, self, error))
        return false;

    AUTO_ERROR struct error none_on_this_system = {0};
    AUTO_FREE char *helper = path_find_helper("brig-shim", &none_on_this_system);
    if (!helper)
        return true;

    AUTO_FREE char *real = path_resolve(helper, NULL, NULL, error);
    return real && check_unreachable(plan, real, error);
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
