#include "daemon/driver/builtin/builtin.h"

#include "common/clock.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/socket.h"
#include "daemon/driver/builtin/host.h"
#include "daemon/driver/builtin/steps.h"
#include "daemon/lib/contract/attach.h"
#include "daemon/lib/contract/shim.h"
#include "daemon/lib/shim_status.h"
#include "proto/line.h"
#include "proto/reply.h"

enum {
    CONTROL_TIMEOUT_MS = 30000
};

/* What a browser needs of the caller's session. */
static const char *const session_variables[] = {
    "BROWSER", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "HOME",       "LANG",
    "PATH",    "WAYLAND_DISPLAY",          "WSL*",    "XAUTHORITY", "XDG_*",
    NULL,
};

static bool status(const struct sandbox_handle *handle, struct sandbox_status *result,
                   struct error *error)
{
    AUTO_CLOSE int fd = status_open(handle->dir, false, error);
    pid_t shim = 0;

    *result = (struct sandbox_status){.disk_bytes = -1};
    if (fd < 0)
        return error_forgive(error, ERROR_NOT_FOUND);
    if (!status_holder(fd, STATUS_SERVING, &shim, error))
        return false;
    result->running = shim != 0;
    result->attached = result->running ? (int)status_get(fd, STATUS_ATTACHED) : 0;
    result->disk_bytes = status_get(fd, STATUS_DISK_BYTES);
    return true;
}

/* Call it for a sandbox that is running. */
static bool check_version(const struct sandbox_handle *handle, struct error *error)
{
    AUTO_CLOSE int fd = status_open(handle->dir, false, error);

    return fd >= 0 &&
           (status_get(fd, STATUS_VERSION) == SHIM_VERSION ||
            error_set(error, ERROR_UNSUPPORTED,
                      "another version of brig started %s; run `brig stop` on it, which keeps its "
                      "files and what was installed",
                      handle->name));
}

static bool attach(const struct sandbox_handle *handle, const struct plan *plan,
                   const struct command *command, struct handover *handover, struct error *error)
{
    const struct json *basics = host_basics(handle, error);

    (void)plan;
    if (!basics || !check_version(handle, error))
        return false;
    strlist_add(&handover->argv, json_get_string(basics, "attach"));
    strlist_take(&handover->argv, path_join(handle->dir, SHIM_ATTACH_SOCKET));
    STRLIST_ADD(&handover->argv, command->terminal ? ATTACH_TERMINAL : ATTACH_PIPES,
                command->as_root ? ATTACH_AS_ROOT : ATTACH_AS_USER,
                command->cwd ? command->cwd : "");
    strlist_extend(&handover->argv, command->argv);

    if (handle->env)
        env_copy(&handover->env, handle->env, session_variables);
    env_set(&handover->env, ATTACH_STATE_DIR_VARIABLE, handle->state_dir);
    for (size_t i = 0; command->env && i < command->env->count; i++)
        strlist_printf(&handover->env, ATTACH_VARIABLE_PREFIX "%s", command->env->items[i]);
    return true;
}

/* Leaves the connection in `fd`, which the caller closes either way. */
static struct json *ask_shim(const struct sandbox_handle *handle, const struct json *request,
                             int *fd, struct error *error)
{
    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = LINE_LENGTH_MAX};
    AUTO_FREE char *path = path_join(handle->dir, SHIM_CONTROL_SOCKET);

    *fd = socket_connect(path, error);
    if (*fd < 0) {
        if (error->code == ERROR_UNAVAILABLE || error->code == ERROR_NOT_FOUND)
            error_set(error, ERROR_UNAVAILABLE, "%s is not running", handle->name);
        return NULL;
    }
    if (!check_version(handle, error))
        return NULL;

    AUTO_JSON struct json *reply =
        line_send(*fd, request, error)
            ? line_receive(&reader, *fd, clock_now_ms() + CONTROL_TIMEOUT_MS, error)
            : NULL;
    if (!reply)
        error_wrap(error, "%s does not answer", handle->name);
    return reply && reply_check(reply, error) ? STEAL(reply) : NULL;
}

static struct json *control(const struct sandbox_handle *handle, const struct json *request,
                            struct error *error)
{
    AUTO_CLOSE int fd = -1;

    return ask_shim(handle, request, &fd, error);
}

static bool freeze(const struct sandbox_handle *handle, struct freeze *held, struct error *error)
{
    AUTO_CLOSE int fd = -1;
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);

    json_set_string(request, "op", CONTROL_FREEZE);
    AUTO_JSON struct json *reply = ask_shim(handle, request, &fd, error);
    if (reply)
        *held = (struct freeze){fd_steal(&fd), .needs_thaw = !json_get_bool(reply, "held")};
    return reply != NULL;
}

static bool thaw(const struct sandbox_handle *handle, struct freeze *held, struct error *error)
{
    fd_close(&held->fd);
    if (!held->needs_thaw)
        return true;

    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", CONTROL_THAW);
    AUTO_JSON struct json *reply = control(handle, request, error);
    return reply != NULL;
}

const struct driver builtin_driver = {
    .name = "builtin",
    .probe = builtin_probe,
    .check = builtin_check,
    .start = builtin_start,
    .status = status,
    .attach = attach,
    .control = control,
    .freeze = freeze,
    .thaw = thaw,
    .stop = builtin_stop,
    .remove = builtin_remove,
};
