#include "daemon/driver/driver.h"

#include "common/path.h"

#include <string.h>

void handover_clear(struct handover *handover)
{
    strlist_clear(&handover->argv);
    strlist_clear(&handover->env);
}

const struct driver *driver_find(const struct driver *const *drivers, const char *name,
                                 struct error *error)
{
    if (!name)
        return drivers[0];
    for (const struct driver *const *driver = drivers; *driver; driver++)
        if (strcmp((*driver)->name, name) == 0)
            return *driver;
    error_set(error, ERROR_UNSUPPORTED,
              "the %s runtime does not run on this system; choose another with --runtime", name);
    return NULL;
}

const struct driver *driver_choose(const struct driver *const *drivers,
                                   const struct settings *settings, struct error *error)
{
    const char *name = settings_text(settings, SETTING_RUNTIME);
    const char *program = settings_text(settings, SETTING_RUNTIME_BIN);

    if (name || !program)
        return driver_find(drivers, name, error);
    for (const struct driver *const *driver = drivers; *driver; driver++)
        if (strstr(path_base(program), (*driver)->name))
            return *driver;
    error_set(error, ERROR_INVALID, "cannot tell which runtime %s is; set BRIG_RUNTIME too",
              program);
    return NULL;
}

bool driver_probe(const struct sandbox_handle *handle, const struct settings *settings,
                  bool as_root, struct runtime_offer *offer, struct error *error)
{
    *offer = (struct runtime_offer){
        .name = handle->driver->name,
        .containerd_runtime = settings_text(settings, SETTING_CONTAINERD_RUNTIME),
        .hypervisor = settings_text(settings, SETTING_HYPERVISOR),
    };
    return handle->driver->probe(handle, settings, as_root, offer, error);
}

static struct json *ask(const void *context, const struct json *request, struct error *error)
{
    const struct sandbox_handle *handle = context;

    return handle->driver->control(handle, request, error);
}

struct control driver_control(const struct sandbox_handle *handle)
{
    return (struct control){ask, handle};
}

bool driver_run(const struct sandbox_handle *handle, const struct plan *plan,
                const struct command *command, const struct child_spec *how,
                struct child_result *result, struct error *error)
{
    CLEANUP(handover_clear) struct handover handover = {0};
    if (!handle->driver->attach(handle, plan, command, &handover, error))
        return false;
    struct child_spec spec = *how;
    spec.argv = &handover.argv;
    spec.env = &handover.env;
    return child_run(&spec, result, error);
}
