#include "daemon/helpers/shim/control.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/shim/bridge.h"
#include "daemon/helpers/shim/shim.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/lib/contract/control.h"
#include "proto/line.h"
#include "proto/reply.h"

/* Only brigd connects, and it sends its request at once, so the loop can wait for that. */
enum {
    REQUEST_TIMEOUT_MS = 5000
};

bool control_freeze(struct shim *shim, bool frozen, struct error *error)
{
    bool has_freezer = shim->cgroups.dirs[CONTROLLER_FREEZER] != NULL;

    if (!(has_freezer
              ? cgroups_freeze(&shim->cgroups, frozen, error)
              : supervisor_signal_all(&shim->supervisor, frozen ? SIGSTOP : SIGCONT, error)))
        return false;
    shim->frozen = frozen;
    shim_set_guest_clock(shim);
    return true;
}

static bool perform(struct shim *shim, const struct json *request, struct json *reply,
                    struct error *error)
{
    const char *op = json_get_string(request, "op");

    if (text_equal(op, CONTROL_FREEZE) || text_equal(op, CONTROL_THAW))
        return control_freeze(shim, text_equal(op, CONTROL_FREEZE), error);
    if (text_equal(op, CONTROL_FILE_PUT))
        return volumes_put_file(&shim->volumes, request, reply, error);
    if (text_equal(op, CONTROL_FILE_GET))
        return volumes_get_file(&shim->volumes, request, reply, error);
    if (text_equal(op, BRIDGE_PUT_CONFIG))
        return bridge_put_config(shim, request, error);
    if (op && text_after(op, "net."))
        return net_control(shim->net, request, reply, error);
    return error_set(error, ERROR_UNSUPPORTED,
                     "the running sandbox does not know \"%s\"; run `brig stop` on it",
                     op ? op : "");
}

void control_serve(struct shim *shim, int fd)
{
    AUTO_ERROR struct error error = {0};
    AUTO_CLOSE int connection = fd;
    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = LINE_LENGTH_MAX};
    AUTO_JSON struct json *request =
        line_receive(&reader, connection, clock_now_ms() + REQUEST_TIMEOUT_MS, &error);
    AUTO_JSON struct json *reply = reply_new();

    if (!request || !perform(shim, request, reply, &error)) {
        json_free(reply);
        reply = reply_new_failure(&error);
    }
    line_send(connection, reply, &error);
}
