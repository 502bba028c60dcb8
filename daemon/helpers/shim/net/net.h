/* A sandbox's network, as the shim sees it. This is the brig_net library.
 *
 * The sandbox gets a network namespace whose only interface is loopback. Its TCP connections and
 * DNS queries are redirected to sockets in there that the shim holds, while the shim itself stays
 * in the host's namespace and dials from it. */
#pragma once

#include "daemon/plan/plan.h"

#include <uv.h>

/* For the guest's /etc/resolv.conf, at both isolation levels. */
#define NET_NAMESERVER "198.18.0.1"

struct journal;
struct net;

/* What the network needs of its sandbox. All of it is borrowed. */
struct net_sandbox {
    const char *name;
    bool is_vm;
    size_t connections_max;
    struct journal *journal; /* NULL when none is kept */

    /* A non-blocking stream socket that leads to a TCP port on the guest's loopback, of either
     * address family. It can be used at once, and reads as ended if nothing listens there. */
    int (*connect)(void *context, int port, struct error *error);

    /* Adds a PEM certificate to those that the guest trusts. */
    bool (*add_authority)(void *context, const char *pem, struct error *error);
    void *context;
};

/* Begins to make the namespace, in the background. The caller must be in the sandbox's user
 * namespace and the host's network namespace, and ignore SIGPIPE. `plan` is the network's
 * and `boot` is from net_boot_make; neither is kept. The network lasts as long as the process, so
 * there is nothing to free, even after a failure. */
struct net *net_new(uv_loop_t *loop, const struct net_sandbox *sandbox, const struct net_plan *plan,
                    const struct json *boot, struct error *error);

/* Given the same two: waits for the namespace, binds the published ports and starts to serve. */
bool net_start(struct net *net, const struct net_plan *plan, const struct json *boot,
               struct error *error);

/* The namespace, for the OCI runtime or QEMU to join. The descriptor is borrowed. */
int net_namespace_fd(const struct net *net);

/* `failure` is NULL for success. */
typedef void net_callback(void *context, const struct error *failure);

/* Serves a control request, and calls back exactly once, perhaps before it returns. It adds its
 * results to `reply`, which must last until then.
 *
 *   net.update   {plan}: puts another plan's lists and published ports in force.
 *   net.secrets  {secrets:[{id,name,value,hosts}]} → {placeholders:{ID:…}, withheld:{ID:why}}:
 *                gives the broker these values. An id keeps its placeholder for the whole boot.
 *                One that is not mentioned keeps its value; one without "value" loses it.
 */
void net_control(struct net *net, const struct json *request, struct json *reply,
                 net_callback *callback, void *context);

/* Judges a link that the guest wants opened in the host's browser. If it is for one of the
 * profile's login hosts, this relays its callback port for a while and returns true. */
bool net_admit_login(struct net *net, const char *url, struct error *error);

/* Withdraws the sandbox from its peers. The last call before the shim exits. */
void net_stop(struct net *net);
