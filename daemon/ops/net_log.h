/* What a sandbox's connections came to, from its journal. */
#pragma once

#include "common/json.h"

enum {
    NET_LOG_ENTRIES_MAX = 500
};

/* An array of {time, decision, host, port, reason}, oldest first: the latest event of each kind for
 * each destination, and no more than the limit of them. */
struct json *net_log_read(const char *journal, bool denied_only, struct error *error);

/* Adds the hosts that the entries show as refused, and that an entry in the allow list would let
 * through; the latest comes first. Those that a rule in `decided` covers are left out. */
void net_log_suggest(const struct json *entries, const struct strlist *decided,
                     struct strlist *hosts);
