pkg_check_modules(NETLINK REQUIRED IMPORTED_TARGET libmnl libnftnl)

add_library(brig_net STATIC
    broker_link.c broker_process.c dial.c dns.c dns_message.c egress.c egress_log.c inbound.c
    inspector.c layout.c login_link.c names.c net.c netlink.c netns.c peers.c policy.c proxy.c
    quota.c redirect.c refusal.c relay.c resolver.c state.c tls_hello.c)
target_link_libraries(brig_net PUBLIC brig_http brig_plan brig_loop PkgConfig::NETLINK)
