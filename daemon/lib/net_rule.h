/* Hosts, and the rules that name them: HOST[:PORT], *.DOMAIN[:PORT] and CIDR[:PORT]. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"
#include "daemon/lib/net_address.h"

enum {
    HOST_NAME_LENGTH_MAX = 253,
    NET_RULES_MAX = 4096, /* in one of the user's lists */
};

/* The reasons for a refusal that `brig net allow` can lift. */
#define NET_REASON_UNLISTED "not on the allow list"
#define NET_REASON_PRIVATE "a private address"

/* A name or an address, in the one spelling by which it is judged. */
struct host {
    char text[HOST_NAME_LENGTH_MAX + 1]; /* lower case, with no final dot and no brackets */
    bool is_address;
    struct address address;
};

/* False for anything that two programs could read as different hosts, such as a name with a NUL in
 * it, or "0x7f.1". */
bool host_parse(const char *text, size_t length, struct host *host);

/* HOST or HOST:PORT; the port is 0 when there is none. */
bool host_parse_with_port(const char *text, struct host *host, uint16_t *port);

struct host host_from_address(const struct address *address);

/* Whether it is one of the names by which the guest knows the host. */
bool host_is_alias(const struct host *host);

bool host_is_localhost(const struct host *host);

/* A new string, as host_parse_with_port reads it. */
char *host_format(const struct host *host, uint16_t port);

enum net_rule_kind {
    RULE_NAME,
    RULE_DOMAIN, /* every name below it, and not the name itself */
    RULE_RANGE,
};

struct net_rule {
    enum net_rule_kind kind;
    char *name;
    struct address_range range;
    uint16_t port; /* 0 for any */
};

/* A zeroed list is empty, and matches nothing. */
struct net_rules {
    struct net_rule *items;
    size_t count;
};

#define AUTO_NET_RULES CLEANUP(net_rules_clear)

void net_rules_clear(struct net_rules *rules);

/* These fail with ERROR_INVALID and quote the entry. */
bool net_rules_add(struct net_rules *rules, const char *text, struct error *error);
bool net_rules_add_all(struct net_rules *rules, const struct strlist *texts, struct error *error);
bool net_rule_check(const char *text, struct error *error);

/* A new string: the rule's one spelling. */
char *net_rule_canonical(const char *text, struct error *error);

/* Whether a rule covers the host at this port. Port 0 is covered only by a rule for every port. */
bool net_rules_match(const struct net_rules *rules, const struct host *host, uint16_t port);

/* Whether a rule covers the host at any port. */
bool net_rules_mention(const struct net_rules *rules, const struct host *host);

/* Whether `outer` covers every host and port that `inner` does. */
bool net_rule_includes(const struct net_rule *outer, const struct net_rule *inner);
