#include "daemon/helpers/shim/net/egress.h"

#include "common/fd.h"
#include "daemon/helpers/shim/loop/listener.h"
#include "daemon/helpers/shim/net/broker_link.h"
#include "daemon/helpers/shim/net/dial.h"
#include "daemon/helpers/shim/net/dns.h"
#include "daemon/helpers/shim/net/netlink.h"
#include "daemon/helpers/shim/net/peers.h"
#include "daemon/helpers/shim/net/refusal.h"
#include "daemon/helpers/shim/net/relay.h"
#include "daemon/lib/http/url.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/queue.h>

enum route {
    ROUTE_DIRECT,
    ROUTE_PROXY,
    ROUTE_HOST_PORT,
    ROUTE_PEER,
};

struct connection {
    LIST_ENTRY(connection) link;
    struct net *net;
    struct host host;
    uint16_t port;
    enum route route;
    const struct proxy *proxy;
    struct candidate *candidates; /* the address dialled, or all that a proxy might dial */
    size_t candidate_count;

    int guest_fd; /* both are the relay's once there is one */
    int far_fd;
    struct relay *relay;
    struct inspector inspector;
};

struct egress {
    struct net *net;
    struct listener *listeners[FAMILY_COUNT];
    LIST_HEAD(, connection) connections;
};

static void forget(struct connection *connection)
{
    LIST_REMOVE(connection, link);
    inspector_clear(&connection->inspector);
    free(connection->candidates);
    free(connection);
}

static void on_closed(void *context)
{
    struct connection *connection = context;
    quota_release(&connection->net->connections);
    forget(connection);
}

static void refuse(struct connection *connection, const char *reason)
{
    egress_log_denied(&connection->net->log, &connection->host, connection->port, reason);
    refusal_start(connection->net, connection->guest_fd, &connection->host, reason);
    fd_close(&connection->far_fd);
    forget(connection);
}

/* For a connection that was allowed, and could not be made. */
static void fail(struct connection *connection, const char *failure)
{
    egress_log_allowed(&connection->net->log, &connection->host, connection->port, failure);
    relay_reset_socket(&connection->guest_fd);
    fd_close(&connection->far_fd);
    on_closed(connection);
}

/* By all that is known of it so far. */
static const char *judge(const struct connection *connection)
{
    const struct policy *policy = &connection->net->policy;
    const struct host *host = &connection->host;

    if (inspector_is_denied(&connection->inspector))
        return "it is used for a name on the deny list";
    if (connection->route == ROUTE_PEER)
        return policy_judge_denied(policy, host, connection->port);
    const char *refusal = policy_judge_host(policy, host, connection->port);
    for (size_t i = 0; !refusal && i < connection->candidate_count; i++)
        refusal = policy_judge_address(policy, host, connection->port, &connection->candidates[i]);
    return refusal;
}

static const struct candidate *add_candidate(struct connection *connection,
                                             const struct address *address)
{
    struct candidate *added = ARRAY_PUSH(connection->candidates, connection->candidate_count);
    *added = (struct candidate){*address, netlink_classify(connection->net->host_routes, address)};
    return added;
}

/* The relay goes on, to the broker in the server's place, so it can still be cut off here. */
static bool divert_to_broker(struct connection *connection)
{
    int fd = broker_link_divert(connection->net->broker, &connection->host, connection->port,
                                connection->far_fd);
    if (fd < 0)
        return false;
    relay_replace_far(connection->relay, fd);
    return true;
}

static enum relay_filtering reject(struct connection *connection)
{
    const struct inspector *inspector = &connection->inspector;

    egress_log_denied(&connection->net->log, &connection->host, connection->port,
                      inspector->refusal);
    refusal_send(connection->guest_fd, inspector->protocol, &connection->host, inspector->refusal);
    return RELAY_FILTER_END;
}

static enum relay_filtering filter(void *context, const char *data, size_t length,
                                   struct buffer *out)
{
    struct connection *connection = context;
    struct net *net = connection->net;

    switch (inspector_feed(&connection->inspector, data, length, out)) {
    case INSPECTION_GOES_ON:
        return RELAY_FILTER_ON;
    case INSPECTION_PASSED:
        return RELAY_FILTER_OFF;
    case INSPECTION_PASSED_TLS:
        if (broker_link_covers(net->broker, &connection->host, connection->port) &&
            !divert_to_broker(connection))
            egress_log_allowed(&net->log, &connection->host, connection->port,
                               "the credential was withheld: the broker is not running");
        return RELAY_FILTER_OFF;
    case INSPECTION_REFUSED:
        break;
    }
    return reject(connection);
}

/* While nothing is denied, the guest's bytes pass as they are. The inspector only listens, so that
 * a later denial finds the names that are in use. */
static enum relay_filtering inspect_passively(void *context, const char *data, size_t length,
                                              struct buffer *out)
{
    struct connection *connection = context;
    AUTO_BUFFER struct buffer unused = {0};
    enum inspection result = inspector_feed(&connection->inspector, data, length, &unused);

    if (result == INSPECTION_REFUSED && connection->net->policy.deny.count > 0)
        return reject(connection);
    buffer_add(out, data, length);
    return result == INSPECTION_GOES_ON ? RELAY_FILTER_ON : RELAY_FILTER_OFF;
}

static void observe(void *context, const char *data, size_t length)
{
    struct connection *connection = context;
    inspector_observe(&connection->inspector, data, length);
}

/* Many proxies open no tunnel to port 80, and all forward plain HTTP. */
static bool is_forwarded(const struct connection *connection)
{
    return connection->route == ROUTE_PROXY && connection->port == HTTP_PORT;
}

static bool is_bound(const struct connection *connection)
{
    const struct policy *policy = &connection->net->policy;

    for (size_t i = 0; i < connection->candidate_count; i++) {
        if (policy_binds(policy, &connection->host, connection->port, &connection->candidates[i]))
            return true;
    }
    return connection->candidate_count == 0 &&
           policy_binds(policy, &connection->host, connection->port, NULL);
}

/* Gives the hooks for the connection's relay. */
static const struct relay_hooks *start_inspector(struct connection *connection)
{
    static const struct relay_hooks inspected = {filter, observe, on_closed};
    static const struct relay_hooks passive = {inspect_passively, observe, on_closed};
    static const struct relay_hooks plain = {.closed = on_closed};
    const struct net *net = connection->net;
    const struct inspector_rules rules = {
        .host = &connection->host,
        .port = connection->port,
        .bound = is_bound(connection),
        .deny = &net->policy.deny,
        .plain_proxy = is_forwarded(connection) ? connection->proxy : NULL,
    };

    if (connection->route == ROUTE_HOST_PORT || connection->route == ROUTE_PEER)
        return &plain;
    inspector_init(&connection->inspector, &rules);
    bool has_a_say = rules.bound || rules.deny->count > 0 || rules.plain_proxy ||
                     broker_link_covers(net->broker, &connection->host, connection->port);
    return has_a_say ? &inspected : &passive;
}

static void start_relay(struct connection *connection)
{
    struct net *net = connection->net;
    const char *refusal = judge(connection); /* the policy may have changed meanwhile */

    if (refusal) {
        refuse(connection, refusal);
        return;
    }
    egress_log_allowed(&net->log, &connection->host, connection->port, NULL);
    connection->relay = relay_start(net->relays, connection->guest_fd, connection->far_fd,
                                    start_inspector(connection), connection);
}

static void on_tunnel(void *context, const char *failure)
{
    if (failure)
        fail(context, failure);
    else
        start_relay(context);
}

static void on_dialled(void *context, int fd, const struct address *address, int failure)
{
    struct connection *connection = context;
    bool proxied = connection->route == ROUTE_PROXY;

    connection->far_fd = fd;
    if (fd < 0) {
        fail(connection, proxied ? "the proxy cannot be reached" : uv_strerror(-failure));
    } else if (proxied && !is_forwarded(connection)) {
        proxy_open_tunnel(connection->net->loop, fd, connection->proxy, &connection->host,
                          connection->port, on_tunnel, connection);
    } else {
        if (connection->route == ROUTE_DIRECT) {
            memory_release(&connection->candidates);
            connection->candidate_count = 0;
            add_candidate(connection, address);
        }
        start_relay(connection);
    }
}

static void on_proxy_resolved(void *context, const struct resolution *resolution)
{
    struct connection *connection = context;
    dial_start(connection->net->loop, &connection->net->connections, resolution,
               connection->proxy->port, on_dialled, connection);
}

static void on_resolved(void *context, const struct resolution *resolution)
{
    struct connection *connection = context;
    struct net *net = connection->net;
    struct resolution passed = {0};
    const char *refusal = judge(connection); /* the policy may have changed meanwhile */

    if (refusal) {
        refuse(connection, refusal);
        return;
    }
    for (size_t i = 0; i < resolution->address_count; i++) {
        const char *reason =
            policy_judge_address(&net->policy, &connection->host, connection->port,
                                 add_candidate(connection, &resolution->addresses[i]));
        if (!reason)
            passed.addresses[passed.address_count++] = resolution->addresses[i];
        else if (!refusal)
            refusal = reason;
    }
    connection->proxy = proxies_choose(&net->proxies, &connection->host, connection->port,
                                       passed.address_count ? passed.addresses : NULL);

    /* A proxy looks the name up for itself, and might take any of the addresses. */
    if (refusal && (connection->proxy || passed.address_count == 0)) {
        refuse(connection, refusal);
    } else if (connection->proxy && resolution->status != RESOLVE_BUSY) {
        connection->route = ROUTE_PROXY;
        resolver_look_up(net->resolver, &connection->proxy->host, RESOLVE_ADDRESSES,
                         on_proxy_resolved, connection);
    } else if (passed.address_count == 0) {
        fail(connection, "the host cannot resolve the name");
    } else {
        dial_start(net->loop, &net->connections, &passed, connection->port, on_dialled, connection);
    }
}

static void follow_route(struct connection *connection)
{
    static const struct resolution host_loopback = {
        .addresses = {ADDRESS_V4(127, 0, 0, 1), {.bytes = {[15] = 1}}},
        .address_count = 2,
    };
    struct net *net = connection->net;

    if (connection->route == ROUTE_HOST_PORT) {
        dial_start(net->loop, &net->connections, &host_loopback, connection->port, on_dialled,
                   connection);
    } else if (connection->route == ROUTE_PEER) {
        int fd = peers_connect(net->peers, &connection->host, connection->port);
        on_dialled(connection, fd, NULL, errno);
    } else {
        resolver_look_up(net->resolver, &connection->host, RESOLVE_ADDRESSES, on_resolved,
                         connection);
    }
}

static void on_connection(void *context, int fd)
{
    struct egress *egress = context;
    struct net *net = egress->net;
    struct address address;
    uint16_t port;

    if (!netns_destination(fd, &address, &port) || port == 0) {
        relay_reset_socket(&fd);
        return;
    }
    if (!net_admit_connection(net, fd))
        return;
    if (port == DNS_PORT) {
        dns_serve_stream(net->dns, fd);
        return;
    }

    struct connection *connection = memory_new(sizeof *connection);
    *connection = (struct connection){.net = net, .port = port, .guest_fd = fd, .far_fd = -1};
    LIST_INSERT_HEAD(&egress->connections, connection, link);
    if (!names_host_at(&net->names, &address, &connection->host)) {
        refuse(connection, "an address that stands for no name");
        return;
    }
    if (host_is_alias(&connection->host))
        connection->route = ROUTE_HOST_PORT;
    else if (peers_has(net->peers, &connection->host))
        connection->route = ROUTE_PEER;

    const char *refusal = judge(connection);
    if (refusal)
        refuse(connection, refusal);
    else
        follow_route(connection);
}

struct egress *egress_new(struct net *net)
{
    struct egress *egress = memory_new(sizeof *egress);

    egress->net = net;
    for (size_t i = 0; i < net->netns.family_count; i++)
        egress->listeners[i] =
            listener_new(net->loop, net->netns.stream_fds[i], on_connection, egress);
    return egress;
}

void egress_review(struct egress *egress)
{
    struct connection *next;

    for (struct connection *each = LIST_FIRST(&egress->connections); each; each = next) {
        const char *refusal = each->relay ? judge(each) : NULL;
        next = LIST_NEXT(each, link);
        if (refusal) {
            egress_log_denied(&egress->net->log, &each->host, each->port, refusal);
            relay_abort(each->relay);
        }
    }
}
