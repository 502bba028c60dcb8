/* Parts of a plan in a few words, for the envelope. Each gives a new string, or NULL when there is
 * nothing to say. */
#pragma once

#include "daemon/plan/plan.h"

/* Such as "isolated, standard egress; also example.com". */
char *plan_describe_network(const struct net_plan *plan);
char *plan_describe_view(const struct view_plan *plan);
char *plan_describe_bridge(const struct bridge_plan *plan);
