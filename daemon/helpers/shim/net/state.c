#include "daemon/helpers/shim/net/state.h"

#include "daemon/helpers/shim/net/relay.h"

bool state_admit(struct net *net, int fd)
{
    if (net->connection_count >= net->connections_max) {
        egress_log_denied(&net->log, NULL, 0, "too many connections at once");
        relay_reset_socket(&fd);
        return false;
    }
    net->connection_count++;
    return true;
}
