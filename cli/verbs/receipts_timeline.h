/* A receipt as one line for people. */
#pragma once

#include "common/json.h"

void receipts_timeline_print(const struct json *receipt);
