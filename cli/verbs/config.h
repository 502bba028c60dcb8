/* The user's own configuration of an agent. */
#pragma once

#include "cli/verb.h"

extern const struct verb config_verbs[];
