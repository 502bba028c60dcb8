/* The ops that join a sandbox to the user's editor and desktop. */
#pragma once

#include "daemon/ops/op.h"

extern const struct op editor_ops[];
