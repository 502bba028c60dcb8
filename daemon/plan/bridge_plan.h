/* The part of a plan that says which of the host's services the guest may use, by name. */
#pragma once

#include "common/json.h"

struct settings;

struct bridge_plan {
    bool ssh_agent;
    const struct strlist *mcp; /* borrowed from the settings; may be NULL */
};

struct bridge_plan bridge_plan_make(const struct settings *settings);

bool bridge_plan_has_mcp(const struct bridge_plan *plan);
bool bridge_plan_is_used(const struct bridge_plan *plan);

/* {sshAgent, mcp}, or null when nothing is offered. */
struct json *bridge_plan_to_json(const struct bridge_plan *plan);

/* The envelope's row, as a new string; NULL when nothing is offered. */
char *bridge_plan_describe(const struct bridge_plan *plan);
