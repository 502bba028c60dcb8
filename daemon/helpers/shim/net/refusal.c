#include "daemon/helpers/shim/net/refusal.h"

#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/shim/loop/watch.h"
#include "daemon/helpers/shim/net/relay.h"
#include "daemon/lib/http/http_gate.h"

#include <http_parser.h>
#include <stdlib.h>
#include <string.h>

enum {
    WAIT_MS = 250,
    START_SIZE = 8192,
};

struct refusal {
    struct net *net;
    int fd;
    struct host host;
    const char *reason;
    struct watch *watch;
    struct alarm *deadline;
};

bool refusal_send(int fd, enum protocol protocol, const struct host *host, const char *reason)
{
    static const uint8_t access_denied_alert[] = {21, 3, 3, 0, 2, 2, 49};

    if (protocol == PROTOCOL_TLS)
        return send(fd, access_denied_alert, sizeof access_denied_alert, MSG_NOSIGNAL) > 0;
    if (protocol != PROTOCOL_HTTP)
        return false;

    AUTO_FREE char *message =
        text_printf("brig refused this connection to %s: %s; on the host, see `brig net log`",
                    host->text, reason);
    AUTO_FREE char *response = http_response_text(HTTP_STATUS_FORBIDDEN, message);
    return send(fd, response, strlen(response), MSG_NOSIGNAL) > 0;
}

static void finish(void *context)
{
    struct refusal *refusal = context;
    AUTO_BUFFER struct buffer start = {0};
    ssize_t size = recv(refusal->fd, buffer_reserve(&start, START_SIZE), START_SIZE, 0);

    buffer_commit(&start, size > 0 ? size : 0);
    watch_free(&refusal->watch);
    alarm_free(&refusal->deadline);
    if (refusal_send(refusal->fd, protocol_of(&start), &refusal->host, refusal->reason))
        fd_close(&refusal->fd);
    else
        relay_reset_socket(&refusal->fd);
    quota_release(&refusal->net->connections);
    free(refusal);
}

static void on_readable(void *context, int events)
{
    (void)events;
    finish(context);
}

void refusal_start(struct net *net, int fd, const struct host *host, const char *reason)
{
    struct refusal *refusal = memory_new(sizeof *refusal);

    *refusal = (struct refusal){net, fd, *host, reason};
    refusal->watch = watch_new(net->loop, fd, UV_READABLE, on_readable, refusal);
    refusal->deadline = alarm_new(net->loop, WAIT_MS, finish, refusal);
}
