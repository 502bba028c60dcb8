/* The ops on the daemon itself. */
#pragma once

#include "daemon/ops/op.h"

extern const struct op server_ops[];
