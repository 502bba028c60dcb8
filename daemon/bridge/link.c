#include "daemon/bridge/link.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/socket.h"
#include "daemon/lib/contract/bridge.h"
#include "proto/line.h"
#include "proto/reply.h"

enum {
    REPLY_TIMEOUT_MS = 10000
};

struct json *bridge_link_ask(const char *dir, const struct json *request, struct error *error)
{
    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = LINE_LENGTH_MAX};
    AUTO_FREE char *path = path_join(dir, BRIDGE_SOCKET);
    AUTO_CLOSE int fd = socket_connect(path, error);

    if (fd < 0 && (error->code == ERROR_UNAVAILABLE || error->code == ERROR_NOT_FOUND))
        error_set(error, ERROR_UNAVAILABLE,
                  "the brig-bridge of %s has ended; run `brig stop` on it, and try again",
                  path_base(dir));
    if (fd < 0 || !line_send(fd, request, error))
        return NULL;

    AUTO_JSON struct json *reply =
        line_receive(&reader, fd, clock_now_ms() + REPLY_TIMEOUT_MS, error);
    if (!reply)
        error_wrap(error, "the brig-bridge of %s does not answer", path_base(dir));
    return reply && reply_check(reply, error) ? STEAL(reply) : NULL;
}
