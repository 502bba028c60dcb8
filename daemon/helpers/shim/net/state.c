#include "daemon/helpers/shim/net/state.h"

#include "daemon/helpers/shim/net/relay.h"

bool net_admit_connection(struct net *net, int fd)
{
    if (quota_take(&net->connections))
        return true;
    egress_log_denied(&net->log, NULL, 0, "too many connections at once");
    relay_reset_socket(&fd);
    return false;
}
