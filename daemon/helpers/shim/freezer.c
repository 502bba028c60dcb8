#include "daemon/helpers/shim/freezer.h"

#include <signal.h>

static bool set_frozen(const struct freezer *freezer, bool frozen, struct error *error)
{
    return cgroups_have_freezer(freezer->cgroups)
               ? cgroups_set_frozen(freezer->cgroups, frozen, error)
               : supervisor_signal_all(freezer->supervisor, frozen ? SIGSTOP : SIGCONT, error);
}

bool freezer_hold(struct freezer *freezer, struct error *error)
{
    if (freezer->is_off)
        return error_set(error, ERROR_UNAVAILABLE, "the sandbox is being stopped");
    if (freezer->holders == 0 && !set_frozen(freezer, true, error))
        return false;
    freezer->holders++;
    return true;
}

void freezer_release(struct freezer *freezer)
{
    AUTO_ERROR struct error ignored = {0};

    if (--freezer->holders == 0)
        set_frozen(freezer, false, &ignored);
}

bool freezer_is_held(const struct freezer *freezer)
{
    return freezer->holders > 0 && !freezer->is_off;
}

bool freezer_is_frozen(const struct freezer *freezer)
{
    return freezer_is_held(freezer) &&
           (cgroups_have_freezer(freezer->cgroups) ? cgroups_are_frozen(freezer->cgroups)
                                                   : supervisor_has_signalled(freezer->supervisor));
}

void freezer_turn_off(struct freezer *freezer)
{
    AUTO_ERROR struct error ignored = {0};

    if (freezer->is_off)
        return;
    freezer->is_off = true;
    if (cgroups_have_freezer(freezer->cgroups))
        cgroups_set_frozen(freezer->cgroups, false, &ignored);
    supervisor_signal_all(freezer->supervisor, SIGCONT, &ignored);
}
