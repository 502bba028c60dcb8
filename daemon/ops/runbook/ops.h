/* The ops that plan, pin and run a runbook. */
#pragma once

#include "daemon/ops/op.h"

extern const struct op runbook_ops[];
