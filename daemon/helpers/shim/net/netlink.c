#include "daemon/helpers/shim/net/netlink.h"

#include "daemon/helpers/shim/net/layout.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <stdalign.h>

struct mnl_socket *netlink_open(int bus, struct error *error)
{
    struct mnl_socket *netlink = mnl_socket_open2(bus, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (!netlink)
        error_errno(error, "cannot open a netlink socket");
    return netlink;
}

/* The kernel answers before sendto returns, so there is never anything to wait for. */
bool netlink_request(struct mnl_socket *netlink, const void *messages, size_t length,
                     unsigned reply_count, mnl_cb_t on_reply, void *context)
{
    alignas(struct nlmsghdr) char reply[NETLINK_BUFFER_SIZE];

    if (mnl_socket_sendto(netlink, messages, length) < 0)
        return false;
    for (unsigned i = 0; i < reply_count; i++) {
        ssize_t size = mnl_socket_recvfrom(netlink, reply, sizeof reply);
        if (size < 0 || mnl_cb_run(reply, size, 0, 0, on_reply, context) == MNL_CB_ERROR)
            return false;
    }
    return true;
}

static int note_route(const struct nlmsghdr *message, void *context)
{
    const struct rtmsg *route = mnl_nlmsg_get_payload(message);
    *(bool *)context = route->rtm_type != RTN_UNICAST;
    return MNL_CB_OK;
}

/* Asked for each connection, since a laptop's addresses change under a running sandbox. */
static bool is_local(struct mnl_socket *routes, const struct address *address)
{
    alignas(struct nlmsghdr) char space[128];
    struct nlmsghdr *message = mnl_nlmsg_put_header(space);
    struct rtmsg *route = mnl_nlmsg_put_extra_header(message, sizeof *route);
    bool local = true;

    message->nlmsg_type = RTM_GETROUTE;
    message->nlmsg_flags = NLM_F_REQUEST;
    route->rtm_family = address_is_v4(address) ? AF_INET : AF_INET6;
    route->rtm_dst_len = layout_size(address) * 8;
    mnl_attr_put(message, RTA_DST, layout_size(address), layout_bytes(address));

    if (netlink_request(routes, message, message->nlmsg_len, 1, note_route, &local))
        return local;
    /* These say that there is no route at all, by way of each kind of table entry. */
    return errno != ENETUNREACH && errno != EHOSTUNREACH && errno != EACCES && errno != EINVAL &&
           errno != EOPNOTSUPP;
}

enum address_class netlink_classify(struct mnl_socket *routes, const struct address *address)
{
    enum address_class class = address_classify(address);
    struct address inner = address_unwrap(address);

    if (class != ADDRESS_PUBLIC && class != ADDRESS_PRIVATE)
        return class;
    if (is_local(routes, address) || (!address_equal(&inner, address) && is_local(routes, &inner)))
        return ADDRESS_HOST;
    return class;
}
