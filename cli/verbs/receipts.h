/* brig log and brig receipts. */
#pragma once

#include "cli/verb.h"

extern const struct verb receipts_verbs[];
