pkg_check_modules(NETLINK REQUIRED IMPORTED_TARGET libmnl libnftnl)

add_library(brig_net STATIC
    broker_link.c dial.c dns.c dns_message.c egress.c egress_log.c inbound.c inspector.c layout.c
    listener.c login_link.c names.c net.c netlink.c netns.c peers.c policy.c proxy.c redirect.c
    refusal.c relay.c resolver.c state.c tls_hello.c watch.c)
target_link_libraries(brig_net PUBLIC brig_http PkgConfig::NETLINK PkgConfig::UV Threads::Threads)
