#include "daemon/helpers/shim/net/net.h"

#include "common/text.h"
#include "daemon/helpers/shim/net/broker_link.h"
#include "daemon/helpers/shim/net/dns.h"
#include "daemon/helpers/shim/net/egress.h"
#include "daemon/helpers/shim/net/inbound.h"
#include "daemon/helpers/shim/net/login_link.h"
#include "daemon/helpers/shim/net/netlink.h"
#include "daemon/helpers/shim/net/peers.h"
#include "daemon/helpers/shim/net/relay.h"
#include "daemon/helpers/shim/net/resolver.h"

enum {
    LOGIN_INTERVAL_MS = 2000,

    /* Behind a proxy the host may know no outside name, and be slow to say so each time. */
    FAILED_LOOKUP_KEPT_MS = 1000,
    FAILED_LOOKUP_KEPT_BEHIND_PROXY_MS = 60 * 1000,
};

static bool update(struct net *net, const struct json *json, struct error *error)
{
    AUTO_PLAN struct plan plan = {0};

    if (!plan_network_from_json(&plan, json, error) ||
        !inbound_publish(net->inbound, &plan.network, error) ||
        !policy_load_plan(&net->policy, &plan.network, error))
        return false;
    egress_log_forget(&net->log);
    egress_review(net->egress);
    return true;
}

static enum netns_kind kind_of(const struct net *net)
{
    if (net->sandbox.is_vm)
        return NETNS_VM;
    return net->policy.offline ? NETNS_OFFLINE_CONTAINER : NETNS_CONTAINER;
}

static bool load(struct net *net, const struct net_plan *plan, const struct json *boot,
                 struct error *error)
{
    return policy_load_boot(&net->policy, boot, error) &&
           policy_load_plan(&net->policy, plan, error) &&
           proxies_load(&net->proxies, json_get(boot, "proxies"), &net->policy.mirrors, error);
}

struct net *net_new(uv_loop_t *loop, const struct net_sandbox *sandbox, const struct net_plan *plan,
                    const struct json *boot, struct error *error)
{
    struct net *net = memory_new(sizeof *net);

    net->loop = loop;
    net->sandbox = *sandbox;
    net->log.journal = sandbox->journal;
    net->connections.max = sandbox->connections_max;
    return load(net, plan, boot, error) && netns_start(&net->netns, kind_of(net), error) ? net
                                                                                         : NULL;
}

bool net_start(struct net *net, const struct net_plan *plan, const struct json *boot,
               struct error *error)
{
    const char *peer_dir = json_get_string(boot, "peerDir");

    if (!netns_finish(&net->netns, error))
        return false;
    net->host_routes = netlink_open(NETLINK_ROUTE, error);
    if (!net->host_routes)
        return false;

    net->resolver =
        resolver_new(net->loop, proxies_any(&net->proxies) ? FAILED_LOOKUP_KEPT_BEHIND_PROXY_MS
                                                           : FAILED_LOOKUP_KEPT_MS);
    net->relays = relay_pool_new(net->loop);
    net->broker = broker_link_new(net, json_get_string(boot, "caBundle"));
    net->dns = dns_new(net);
    net->egress = egress_new(net);
    net->inbound = inbound_new(net);
    if (!inbound_publish(net->inbound, plan, error))
        return false;
    if (peer_dir)
        net->peers = peers_new(net, peer_dir, net->sandbox.name, error);
    return !peer_dir || net->peers;
}

int net_namespace_fd(const struct net *net)
{
    return net->netns.fd;
}

void net_control(struct net *net, const struct json *request, struct json *reply,
                 net_callback *callback, void *context)
{
    AUTO_ERROR struct error error = {0};
    const char *op = json_get_string(request, "op");

    if (text_equal(op, "net.secrets")) {
        broker_link_set_secrets(net->broker, json_get(request, "secrets"), reply, callback,
                                context);
    } else if (text_equal(op, "net.update")) {
        callback(context, update(net, json_get(request, "plan"), &error) ? NULL : &error);
    } else {
        error_set(&error, ERROR_UNSUPPORTED,
                  "the sandbox's network does not know this request: stop the sandbox, and "
                  "run it again");
        callback(context, &error);
    }
}

bool net_admit_login(struct net *net, const char *url, struct error *error)
{
    struct login_link link;

    if (!login_link_parse(url, &net->policy, &link, error))
        return false;
    if (uv_now(net->loop) < net->next_login_ms)
        return error_set(error, ERROR_LIMIT, "a link was opened a moment ago");
    if (link.callback_port && !inbound_open_callback(net->inbound, link.callback_port, error))
        return error_wrap(error, "the login could not return to the sandbox");

    net->next_login_ms = uv_now(net->loop) + LOGIN_INTERVAL_MS;
    egress_log_allowed(&net->log, &link.host, link.port, "opened in the host's browser");
    return true;
}

void net_stop(struct net *net)
{
    if (net)
        peers_withdraw(net->peers);
}
