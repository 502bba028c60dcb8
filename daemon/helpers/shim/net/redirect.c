#include "daemon/helpers/shim/net/redirect.h"

#include "daemon/helpers/shim/net/layout.h"
#include "daemon/helpers/shim/net/netlink.h"

#include <libnftnl/chain.h>
#include <libnftnl/expr.h>
#include <libnftnl/rule.h>
#include <libnftnl/table.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <stdalign.h>
#include <stdlib.h>

#define TABLE "brig"
#define CHAIN "output"

enum {
    DNAT_PRIORITY = -100
};

/* One transaction. Its few messages are of fixed sizes, and fill less than half of the space. */
struct batch {
    alignas(struct nlmsghdr) char space[NETLINK_BUFFER_SIZE];
    size_t length;
    unsigned count;
};

static void *checked(void *allocation)
{
    if (!allocation)
        abort();
    return allocation;
}

static struct nlmsghdr *start_message(struct batch *batch, const struct layout *layout,
                                      uint16_t type)
{
    /* A table's family has the same number as the sockets' domain. */
    return nftnl_nlmsg_build_hdr(batch->space + batch->length, type, layout->domain,
                                 NLM_F_CREATE | NLM_F_APPEND | NLM_F_ACK, ++batch->count);
}

static void add_table(struct batch *batch, const struct layout *layout)
{
    struct nftnl_table *table = checked(nftnl_table_alloc());
    struct nlmsghdr *message = start_message(batch, layout, NFT_MSG_NEWTABLE);

    nftnl_table_set_str(table, NFTNL_TABLE_NAME, TABLE);
    nftnl_table_nlmsg_build_payload(message, table);
    nftnl_table_free(table);
    batch->length += message->nlmsg_len;
}

static void add_chain(struct batch *batch, const struct layout *layout)
{
    struct nftnl_chain *chain = checked(nftnl_chain_alloc());
    struct nlmsghdr *message = start_message(batch, layout, NFT_MSG_NEWCHAIN);

    nftnl_chain_set_str(chain, NFTNL_CHAIN_TABLE, TABLE);
    nftnl_chain_set_str(chain, NFTNL_CHAIN_NAME, CHAIN);
    nftnl_chain_set_str(chain, NFTNL_CHAIN_TYPE, "nat");
    nftnl_chain_set_u32(chain, NFTNL_CHAIN_HOOKNUM, NF_INET_LOCAL_OUT);
    nftnl_chain_set_s32(chain, NFTNL_CHAIN_PRIO, DNAT_PRIORITY);
    nftnl_chain_set_u32(chain, NFTNL_CHAIN_POLICY, NF_DROP);
    nftnl_chain_nlmsg_build_payload(message, chain);
    nftnl_chain_free(chain);
    batch->length += message->nlmsg_len;
}

/* Takes the rule over. */
static void add_rule(struct batch *batch, const struct layout *layout, struct nftnl_rule *rule)
{
    struct nlmsghdr *message = start_message(batch, layout, NFT_MSG_NEWRULE);

    nftnl_rule_set_str(rule, NFTNL_RULE_TABLE, TABLE);
    nftnl_rule_set_str(rule, NFTNL_RULE_CHAIN, CHAIN);
    nftnl_rule_nlmsg_build_payload(message, rule);
    nftnl_rule_free(rule);
    batch->length += message->nlmsg_len;
}

static struct nftnl_expr *add_expression(struct nftnl_rule *rule, const char *name)
{
    struct nftnl_expr *expression = checked(nftnl_expr_alloc(name));
    nftnl_rule_add_expr(rule, expression);
    return expression;
}

static void compare(struct nftnl_rule *rule, const void *value, size_t size)
{
    struct nftnl_expr *comparison = add_expression(rule, "cmp");
    nftnl_expr_set_u32(comparison, NFTNL_EXPR_CMP_SREG, NFT_REG_1);
    nftnl_expr_set_u32(comparison, NFTNL_EXPR_CMP_OP, NFT_CMP_EQ);
    nftnl_expr_set(comparison, NFTNL_EXPR_CMP_DATA, value, size);
}

static void match_header(struct nftnl_rule *rule, enum nft_payload_bases header, size_t offset,
                         const void *value, size_t size)
{
    struct nftnl_expr *payload = add_expression(rule, "payload");
    nftnl_expr_set_u32(payload, NFTNL_EXPR_PAYLOAD_BASE, header);
    nftnl_expr_set_u32(payload, NFTNL_EXPR_PAYLOAD_OFFSET, offset);
    nftnl_expr_set_u32(payload, NFTNL_EXPR_PAYLOAD_LEN, size);
    nftnl_expr_set_u32(payload, NFTNL_EXPR_PAYLOAD_DREG, NFT_REG_1);
    compare(rule, value, size);
}

static void match_protocol(struct nftnl_rule *rule, uint8_t protocol)
{
    struct nftnl_expr *meta = add_expression(rule, "meta");
    nftnl_expr_set_u32(meta, NFTNL_EXPR_META_KEY, NFT_META_L4PROTO);
    nftnl_expr_set_u32(meta, NFTNL_EXPR_META_DREG, NFT_REG_1);
    compare(rule, &protocol, sizeof protocol);
}

static void load(struct nftnl_rule *rule, enum nft_registers target, const void *value, size_t size)
{
    struct nftnl_expr *immediate = add_expression(rule, "immediate");
    nftnl_expr_set_u32(immediate, NFTNL_EXPR_IMM_DREG, target);
    nftnl_expr_set(immediate, NFTNL_EXPR_IMM_DATA, value, size);
}

/* The range's prefix is a whole number of bytes. */
static void accept_range(struct batch *batch, const struct layout *layout,
                         const struct address_range *range)
{
    struct nftnl_rule *rule = checked(nftnl_rule_alloc());
    size_t offset =
        layout->domain == AF_INET ? offsetof(struct ip, ip_dst) : offsetof(struct ip6_hdr, ip6_dst);
    size_t size = layout_size(&range->first) - (ADDRESS_BITS - range->prefix_bits) / 8;
    match_header(rule, NFT_PAYLOAD_NETWORK_HEADER, offset, layout_bytes(&range->first), size);

    struct nftnl_expr *verdict = add_expression(rule, "immediate");
    nftnl_expr_set_u32(verdict, NFTNL_EXPR_IMM_DREG, NFT_REG_VERDICT);
    nftnl_expr_set_u32(verdict, NFTNL_EXPR_IMM_VERDICT, NF_ACCEPT);
    add_rule(batch, layout, rule);
}

/* `from_port` is 0 for any. */
static void send_to_gateway(struct batch *batch, const struct layout *layout, uint8_t protocol,
                            uint16_t from_port, uint16_t to_port)
{
    struct nftnl_rule *rule = checked(nftnl_rule_alloc());
    uint16_t wanted_port = htons(from_port);
    uint16_t gateway_port = htons(to_port);

    match_protocol(rule, protocol);
    if (from_port)
        match_header(rule, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct udphdr, uh_dport),
                     &wanted_port, sizeof wanted_port);
    load(rule, NFT_REG_1, layout_bytes(&layout->gateway), layout_size(&layout->gateway));
    load(rule, NFT_REG_2, &gateway_port, sizeof gateway_port);

    struct nftnl_expr *nat = add_expression(rule, "nat");
    nftnl_expr_set_u32(nat, NFTNL_EXPR_NAT_TYPE, NFT_NAT_DNAT);
    nftnl_expr_set_u32(nat, NFTNL_EXPR_NAT_FAMILY, layout->domain);
    nftnl_expr_set_u32(nat, NFTNL_EXPR_NAT_REG_ADDR_MIN, NFT_REG_1);
    nftnl_expr_set_u32(nat, NFTNL_EXPR_NAT_REG_PROTO_MIN, NFT_REG_2);
    add_rule(batch, layout, rule);
}

bool redirect_install(size_t family_count, bool for_vm, struct error *error)
{
    struct batch batch = {0};

    batch.length += nftnl_batch_begin(batch.space, 0)->nlmsg_len;
    for (const struct layout *layout = layouts; layout < layouts + family_count; layout++) {
        add_table(&batch, layout);
        add_chain(&batch, layout);
        accept_range(&batch, layout, &layout->loopback);
        accept_range(&batch, layout, &(struct address_range){layout->guest, ADDRESS_BITS});
        send_to_gateway(&batch, layout, IPPROTO_TCP, 0, GATEWAY_PORT);
        send_to_gateway(&batch, layout, IPPROTO_UDP, DNS_PORT, GATEWAY_PORT);
        if (for_vm)
            send_to_gateway(&batch, layout, IPPROTO_UDP, 0, CLOSED_PORT);
    }
    batch.length += nftnl_batch_end(batch.space + batch.length, 0)->nlmsg_len;

    struct mnl_socket *netlink = netlink_open(NETLINK_NETFILTER, error);
    if (!netlink)
        return false;
    bool done = netlink_request(netlink, batch.space, batch.length, batch.count, NULL, NULL) ||
                error_errno(error, "cannot install the sandbox's nftables redirect, which needs "
                                   "the kernel modules nf_tables, nft_nat and nft_chain_nat");
    mnl_socket_close(netlink);
    return done;
}
