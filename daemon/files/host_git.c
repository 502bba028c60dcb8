#include "daemon/files/host_git.h"

#include "common/path.h"
#include "daemon/plan/plan.h"

static bool is_guests(const struct plan *plan, const char *path)
{
    return path_within(path, plan->workspace) || view_plan_shows(&plan->view, path);
}

char *host_git_find(const struct plan *plan, const struct strlist *env, struct error *error)
{
    char *system = path_find_program("git", "git", NULL, error);
    if (system)
        return system;
    error_clear(error);

    AUTO_FREE char *git = path_find_program("git", "git", env, error);
    AUTO_FREE char *real = git ? path_resolve(git, NULL, NULL, error) : NULL;
    if (!real || !(is_guests(plan, git) || is_guests(plan, real)))
        return STEAL(real);
    error_set(error, ERROR_UNAVAILABLE, "the guest could write %s; install the git package", git);
    return NULL;
}
