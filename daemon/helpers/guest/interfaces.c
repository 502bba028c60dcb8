#include "daemon/helpers/guest/interfaces.h"

#include "common/fd.h"
#include "daemon/lib/contract/guest.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/ipv6.h>
#include <net/if.h>
#include <net/route.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#define INTERFACE "eth0"
#define NETMASK "255.255.255.0"

enum {
    PREFIX_LENGTH6 = 64
};

static void set_sysctl(const char *path, const char *value)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd >= 0)
        dprintf(fd, "%s", value);
}

static struct sockaddr address_of(const char *text)
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    struct sockaddr general;

    inet_pton(AF_INET, text, &address.sin_addr);
    memcpy(&general, &address, sizeof general);
    return general;
}

static bool set_up_ipv4(int fd)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    struct ifreq address = {.ifr_name = INTERFACE, .ifr_addr = address_of(GUEST_VM_ADDRESS)};
    struct ifreq netmask = {.ifr_name = INTERFACE, .ifr_netmask = address_of(NETMASK)};
    struct ifreq up = {.ifr_name = INTERFACE, .ifr_flags = IFF_UP};
    struct rtentry route = {
        .rt_dst = address_of("0.0.0.0"),
        .rt_genmask = address_of("0.0.0.0"),
        .rt_gateway = address_of(GUEST_VM_GATEWAY),
        .rt_flags = RTF_UP | RTF_GATEWAY,
    };

    return ioctl(fd, SIOCSIFFLAGS, &loopback) == 0 && ioctl(fd, SIOCSIFADDR, &address) == 0 &&
           ioctl(fd, SIOCSIFNETMASK, &netmask) == 0 && ioctl(fd, SIOCSIFFLAGS, &up) == 0 &&
           ioctl(fd, SIOCADDRT, &route) == 0;
}

/* A kernel without IPv6 will do. */
static void set_up_ipv6(void)
{
    AUTO_CLOSE int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    int index = (int)if_nametoindex(INTERFACE);
    struct in6_ifreq address = {.ifr6_prefixlen = PREFIX_LENGTH6, .ifr6_ifindex = index};
    struct in6_rtmsg route = {.rtmsg_flags = RTF_UP | RTF_GATEWAY, .rtmsg_ifindex = index};

    inet_pton(AF_INET6, GUEST_VM_ADDRESS6, &address.ifr6_addr);
    inet_pton(AF_INET6, GUEST_VM_GATEWAY6, &route.rtmsg_gateway);
    if (fd >= 0 && ioctl(fd, SIOCSIFADDR, &address) == 0)
        ioctl(fd, SIOCADDRT, &route);
}

bool interfaces_set_up(struct error *error)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    set_sysctl("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
    set_sysctl("/proc/sys/net/ipv6/conf/" INTERFACE "/accept_dad", "0");
    if (fd < 0 || !set_up_ipv4(fd))
        return error_errno(error, "cannot set up the network");
    set_up_ipv6();
    return true;
}
