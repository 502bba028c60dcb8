/* Values for the network's tests, from text that must be well formed. */
#pragma once

#include "common/json.h"
#include "daemon/lib/net_rule.h"

/* Written with single quotes in place of double ones. */
struct json *sample_json(const char *text);
struct host sample_host(const char *text);
