/* The network's part of the plan. It holds what the user and the profile chose, and nothing that
 * depends on the host or the caller: for that, see net_boot.h. */
#pragma once

#include "common/json.h"
#include "daemon/config/settings.h"

struct profile;

enum net_mode {
    NET_SHARED,
    NET_ISOLATED,
    NET_OFFLINE,
};

enum net_egress {
    EGRESS_OPEN,
    EGRESS_STANDARD,
    EGRESS_LOCKED,
};

/* Every entry is checked and in canonical form. */
struct net_plan {
    enum net_mode mode;
    enum net_egress egress;
    struct strlist allow;       /* HOST[:PORT], *.DOMAIN[:PORT] or a CIDR */
    struct strlist deny;        /* likewise */
    struct strlist agent_hosts; /* the profile's provider and login hosts */
    struct strlist login_hosts; /* those whose links the guest may open on the host */
    struct strlist publish;     /* ADDRESS:HOSTPORT:GUESTPORT; an IPv6 address is in brackets */
    struct strlist host_ports;  /* in decimal */
};

/* Pure. Clear the plan even after a failure. */
bool net_plan_make(struct net_plan *plan, const struct profile *profile,
                   const struct settings *settings, struct error *error);

/* An image build's: isolated, with open egress. */
void net_plan_for_build(struct net_plan *plan);

/* Members: mode, egress, allow, deny, agentHosts, loginHosts, publish, hostPorts. */
struct json *net_plan_to_json(const struct net_plan *plan);

/* A new string for the envelope, such as "isolated, standard egress; also example.com". */
char *net_plan_describe(const struct net_plan *plan);

void net_plan_clear(struct net_plan *plan);
