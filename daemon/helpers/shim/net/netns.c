#include "daemon/helpers/shim/net/netns.h"

#include "common/fd.h"
#include "daemon/helpers/shim/loop/listener.h"
#include "daemon/helpers/shim/net/netlink.h"
#include "daemon/helpers/shim/net/redirect.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <unistd.h>

/* These yield to the C library's definitions only if they come after them. */
#include "daemon/lib/net_socket.h"

#include <linux/netfilter_ipv4.h>
#include <linux/rtnetlink.h>

enum {
    LOOPBACK_INDEX = 1,
    MESSAGE_SIZE = 256,
};

struct netns_job {
    struct netns *netns;
    enum netns_kind kind;
    pthread_t thread;
    struct error error;
    bool done;
};

static bool submit(struct mnl_socket *routes, struct nlmsghdr *message, uint16_t type)
{
    message->nlmsg_type = type;
    message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE;
    return netlink_request(routes, message, message->nlmsg_len, 1, NULL, NULL);
}

static bool raise_loopback(struct mnl_socket *routes)
{
    alignas(struct nlmsghdr) char space[MESSAGE_SIZE];
    struct nlmsghdr *message = mnl_nlmsg_put_header(space);
    struct ifinfomsg *link = mnl_nlmsg_put_extra_header(message, sizeof *link);

    link->ifi_index = LOOPBACK_INDEX;
    link->ifi_flags = link->ifi_change = IFF_UP;
    return submit(routes, message, RTM_SETLINK);
}

static bool add_address(struct mnl_socket *routes, int domain, const struct address *local)
{
    alignas(struct nlmsghdr) char space[MESSAGE_SIZE];
    struct nlmsghdr *message = mnl_nlmsg_put_header(space);
    struct ifaddrmsg *address = mnl_nlmsg_put_extra_header(message, sizeof *address);

    address->ifa_family = domain;
    address->ifa_prefixlen = layout_size(local) * 8;
    address->ifa_flags = IFA_F_NODAD;
    address->ifa_index = LOOPBACK_INDEX;
    mnl_attr_put(message, IFA_LOCAL, layout_size(local), layout_bytes(local));
    return submit(routes, message, RTM_NEWADDR);
}

/* The route exists so that packets get as far as the redirect. IPv6 takes a route by way of
 * loopback only if it is a local one. */
static bool add_route(struct mnl_socket *routes, const struct layout *layout, bool offline)
{
    alignas(struct nlmsghdr) char space[MESSAGE_SIZE];
    struct nlmsghdr *message = mnl_nlmsg_put_header(space);
    struct rtmsg *route = mnl_nlmsg_put_extra_header(message, sizeof *route);
    const struct address *first = &layout->reserved.first;

    route->rtm_family = layout->domain;
    route->rtm_table = RT_TABLE_MAIN;
    route->rtm_protocol = RTPROT_STATIC;
    route->rtm_scope = RT_SCOPE_LINK;
    route->rtm_type = layout->domain == AF_INET ? RTN_UNICAST : RTN_LOCAL;
    mnl_attr_put_u32(message, RTA_OIF, LOOPBACK_INDEX);
    if (offline) {
        route->rtm_dst_len = layout_size(first) * 8 - (ADDRESS_BITS - layout->reserved.prefix_bits);
        mnl_attr_put(message, RTA_DST, layout_size(first), layout_bytes(first));
    }
    return submit(routes, message, RTM_NEWROUTE);
}

static bool configure(struct netns *netns, struct mnl_socket *routes, bool offline)
{
    if (!raise_loopback(routes))
        return false;
    for (const struct layout *layout = layouts; layout < layouts + FAMILY_COUNT; layout++) {
        /* IPv6 may be left out of the kernel, or switched off for new namespaces. */
        if (!add_address(routes, layout->domain, &layout->guest))
            return layout->domain == AF_INET6 && (errno == EOPNOTSUPP || errno == EACCES);
        if (!add_address(routes, layout->domain, &layout->gateway) ||
            !add_route(routes, layout, offline))
            return false;
        netns->family_count++;
    }
    return true;
}

/* The guest has no capability over this namespace, so it could not otherwise serve on port 80. */
static bool open_low_ports(struct error *error)
{
    static const char path[] = "/proc/sys/net/ipv4/ip_unprivileged_port_start";
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 && errno == EROFS) /* brig itself is in a container */
        return true;
    return (fd >= 0 && write(fd, "0", 1) == 1) || error_errno(error, "cannot write %s", path);
}

static bool bind_gateways(struct netns *netns, struct error *error)
{
    for (size_t i = 0; i < netns->family_count; i++) {
        netns->stream_fds[i] =
            net_socket_bind(&layouts[i].gateway, GATEWAY_PORT, SOCK_STREAM, error);
        netns->dns_fds[i] = net_socket_bind(&layouts[i].gateway, GATEWAY_PORT, SOCK_DGRAM, error);
        if (netns->stream_fds[i] < 0 || netns->dns_fds[i] < 0)
            return false;
        /* There is no congestion on loopback, where BBR's pacing would add half to the CPU time. */
        setsockopt(netns->stream_fds[i], SOL_TCP, TCP_CONGESTION, "reno", sizeof "reno");
    }
    return true;
}

static bool build(struct netns *netns, enum netns_kind kind, struct error *error)
{
    if (unshare(CLONE_NEWNET) < 0)
        return error_errno(error, "cannot make a network namespace (is the sysctl "
                                  "user.max_net_namespaces high enough?)");
    netns->fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    if (netns->fd < 0)
        return error_errno(error, "cannot open the sandbox's network namespace");

    struct mnl_socket *routes = netlink_open(NETLINK_ROUTE, error);
    if (!routes)
        return false;
    bool configured = configure(netns, routes, kind == NETNS_OFFLINE_CONTAINER) ||
                      error_errno(error, "cannot give the sandbox its addresses");
    mnl_socket_close(routes);
    return configured && open_low_ports(error) &&
           redirect_install(netns->family_count, kind == NETNS_VM, error) &&
           bind_gateways(netns, error);
}

static void *run_job(void *context)
{
    struct netns_job *job = context;
    job->done = build(job->netns, job->kind, &job->error);
    return NULL;
}

/* A process in a user namespace can leave the host's network but never return to it. So a thread
 * leaves in its place, and ends. Sockets stay in the namespace in which they were made. */
bool netns_start(struct netns *netns, enum netns_kind kind, struct error *error)
{
    struct netns_job *job = memory_new(sizeof *job);

    *job = (struct netns_job){netns, kind};
    *netns = (struct netns){.fd = -1, .job = job};
    errno = pthread_create(&job->thread, NULL, run_job, job);
    return errno == 0 || error_errno(error, "cannot start a thread");
}

bool netns_finish(struct netns *netns, struct error *error)
{
    AUTO_FREE struct netns_job *job = STEAL(netns->job);

    pthread_join(job->thread, NULL);

    AUTO_ERROR struct error failure = job->error;
    return job->done || error_set(error, failure.code, "%s", failure.message);
}

bool netns_destination(int fd, struct address *address, uint16_t *port)
{
    union socket_address original = {0};
    socklen_t size = sizeof original;

    if (getsockname(fd, &original.any, &size) < 0)
        return false;
    /* The option has the same number at both levels. */
    int level = original.any.sa_family == AF_INET ? SOL_IP : SOL_IPV6;
    if (getsockopt(fd, level, SO_ORIGINAL_DST, &original, &size) < 0)
        return false;
    *port = address_from_socket(&original, address);
    return true;
}
