/* `doctor`: checks the host, and says how to mend what it finds. */
#pragma once

#include "daemon/ops/op.h"

extern const struct op doctor_ops[];
