/* What brig hides, protects and passes over by default. */
#pragma once

#include "common/json.h"

/* The patterns of specs/patterns.yaml. */
struct json *patterns_load(struct error *error);
