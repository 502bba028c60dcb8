/* Who may be reached. Pure: it is told an address's class, and looks nothing up. */
#pragma once

#include "daemon/lib/net_rule.h"
#include "daemon/plan/plan.h"

struct policy {
    bool offline;
    bool open;
    struct net_rules allow; /* the user's and the profile's */
    struct net_rules deny;
    struct net_rules login;
    struct strlist host_ports;

    /* These are fixed at boot. */
    struct net_rules standard;
    struct net_rules mirrors;
};

/* One address that a connection would be dialled at. */
struct candidate {
    struct address address;
    enum address_class class;
};

/* A zeroed policy allows nothing. This reads the lists that come from net_boot_make. */
bool policy_load_boot(struct policy *policy, const struct json *boot, struct error *error);

/* Puts a plan's lists in force. After a failure the policy is as it was. */
bool policy_load_plan(struct policy *policy, const struct net_plan *plan, struct error *error);

void policy_clear(struct policy *policy);

/* The judgements return NULL to allow, or a static phrase that says why not. */

/* By the deny list alone. */
const char *policy_judge_denied(const struct policy *policy, const struct host *host,
                                uint16_t port);

/* Before any look-up. Port 0 asks whether the host may be reached at all. */
const char *policy_judge_host(const struct policy *policy, const struct host *host, uint16_t port);

/* For a host that has passed, at the address that it turned out to have. */
const char *policy_judge_address(const struct policy *policy, const struct host *host,
                                 uint16_t port, const struct candidate *candidate);

/* Whether only its name lets the connection through, so that it must not be used for another.
 * `candidate` is NULL when a proxy will find the address. */
bool policy_binds(const struct policy *policy, const struct host *host, uint16_t port,
                  const struct candidate *candidate);
