/* The tables of ops in this folder, one for each area. */
#pragma once

#include "daemon/ops/op.h"

extern const struct op approval_ops[];
extern const struct op image_ops[];
extern const struct op net_ops[];
extern const struct op profile_ops[];
extern const struct op project_ops[];
extern const struct op receipt_ops[];
extern const struct op review_ops[];
extern const struct op sandbox_ops[];
extern const struct op secret_ops[];
extern const struct op telemetry_ops[];
