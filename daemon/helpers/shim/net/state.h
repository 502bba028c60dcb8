/* The parts of one sandbox's network, for the modules in this folder that tie them together. */
#pragma once

#include "daemon/helpers/shim/net/egress_log.h"
#include "daemon/helpers/shim/net/names.h"
#include "daemon/helpers/shim/net/net.h"
#include "daemon/helpers/shim/net/netns.h"
#include "daemon/helpers/shim/net/policy.h"
#include "daemon/helpers/shim/net/proxy.h"
#include "daemon/helpers/shim/net/quota.h"

#include <uv.h>

struct net {
    uv_loop_t *loop;
    struct net_sandbox sandbox;
    struct netns netns;
    struct mnl_socket *host_routes;

    struct policy policy;
    struct proxies proxies;
    struct names names;
    struct egress_log log;
    uint64_t next_login_ms;

    /* Connections of every kind, in or out. Each has at most two descriptors here. */
    struct quota connections;

    struct resolver *resolver;
    struct relay_pool *relays;
    struct dns *dns;
    struct egress *egress;
    struct inbound *inbound;
    struct peers *peers; /* NULL unless the network is shared */
    struct broker_link *broker;
};

/* Counts a new connection, which its owner uncounts when it ends. At the limit, this resets the
 * socket and returns false, which keeps descriptors free for the shim's other work. */
bool net_admit_connection(struct net *net, int fd);
