#include "daemon/sandbox/drift.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/plan/mounts.h"

#include <inttypes.h>
#include <stdlib.h>

char *drift_directories(const struct plan *plan)
{
    struct buffer identities = {0};

    for (size_t i = 0; i < plan->mount_count; i++) {
        if (!plan_mount_is_given(&plan->mounts[i]))
            continue;

        struct file_stamp stamp = file_stamp_of(plan->mounts[i].source);
        buffer_printf(&identities, "%s%" PRIu64 ":%" PRIu64, identities.length ? " " : "",
                      stamp.device, stamp.inode);
    }
    return buffer_steal(&identities);
}

void drift_find(const struct record *record, const struct plan *planned, struct strlist *changes)
{
    if (!record->plan) {
        strlist_add(changes, "record");
        return;
    }
    plan_compare(record->plan, planned, changes);
    if (record->is_unsettled)
        strlist_add_unique(changes, "network");

    AUTO_FREE char *directories = drift_directories(planned);
    if (changes->count == 0 && !text_equal(directories, record->directories))
        strlist_add(changes, "directory");
}

static bool confirm_lost_policy(const struct sandbox *sandbox, struct error *error)
{
    const struct setting_value *values = sandbox->settings.values;
    if (values[SETTING_NETWORK].choice || values[SETTING_EGRESS].choice)
        return true;
    return progress_confirm(sandbox->call->progress, "policy", error,
                            "the record of %s is damaged, so it would start without the options "
                            "that it had; give them again, with --network or --egress",
                            sandbox->name);
}

/* A guest that can write a directory's parent can put a link to any other in its place. */
static bool confirm_not_linked(const struct sandbox *sandbox, const char *path, struct error *error)
{
    /* Not realpath: a link on the way counts even when what it leads to is yet to be made. */
    AUTO_ERROR struct error unresolved = {0};
    AUTO_FREE char *real = path ? path_resolve(path, NULL, NULL, &unresolved) : NULL;
    if (!real || text_equal(real, path))
        return true;
    return progress_confirm(sandbox->call->progress, "link", error,
                            "%s has become a symbolic link since %s last started, and would show "
                            "it %s; remove the link if you did not make it",
                            path, sandbox->name, real);
}

static bool confirm_directories(const struct sandbox *sandbox, struct error *error)
{
    const struct plan *started = sandbox->record->plan;

    for (size_t i = 0; started && i < started->view.mount_count; i++)
        if (!confirm_not_linked(sandbox, started->view.mounts[i].path, error))
            return false;
    return confirm_not_linked(sandbox, sandbox->record->workspace, error);
}

/* An engine can count them only by running a command, which its `status` does not. */
static int64_t count_attached(const struct sandbox *sandbox, const struct sandbox_status *status)
{
    if (status->attached >= 0)
        return status->attached;
    AUTO_ERROR struct error unknown = {0};
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", CONTROL_ATTACHED);
    AUTO_JSON struct json *reply =
        sandbox->handle.driver->control(&sandbox->handle, request, &unknown);
    return json_get_int(reply, "attached", -1);
}

bool drift_confirm(const struct sandbox *sandbox, const struct sandbox_status *status,
                   const struct strlist *changes, struct error *error)
{
    const struct record *record = sandbox->record;
    const struct progress *progress = sandbox->call->progress;
    if (!record)
        return true;
    if (record->health == RECORD_SOUND ? !confirm_directories(sandbox, error)
                                       : !confirm_lost_policy(sandbox, error))
        return false;
    if (record->plan && !text_equal(record->runtime, sandbox->handle.driver->name))
        return progress_confirm(progress, "replace", error,
                                "%s was made with %s: moving it to %s ends it, and loses what was "
                                "installed outside its home",
                                sandbox->name, record->runtime, sandbox->handle.driver->name);
    int64_t attached = status->running ? count_attached(sandbox, status) : 0;
    if (attached == 0)
        return true;

    AUTO_FREE char *changed = strlist_join(changes, " and ");
    return progress_confirm(progress, "restart", error,
                            "%s must restart for its new %s, which ends the commands that %s "
                            "attached to it; leave them first, or run `brig stop`",
                            sandbox->name, changed, attached > 0 ? "are" : "may be");
}
