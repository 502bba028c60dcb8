/* hull's command line, as of 0.1.0-rc21. */
#pragma once

#include "daemon/driver/external/runtime_cli.h"

extern const struct cli_kind hull_kind;

enum hull_state {
    HULL_ABSENT,
    HULL_STOPPED,
    HULL_LIVE, /* running, or on its way there */
};

/* Pure: finds an instance in the output of `hull ps`. */
enum hull_state hull_parse_state(const char *table, const char *name);

bool hull_find_state(const struct runtime_cli *cli, enum hull_state *state, struct error *error);
