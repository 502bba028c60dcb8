/* An engine's `freeze` and `thaw`. */
#pragma once

#include "daemon/driver/external/runtime_cli.h"

bool pause_begin(const struct runtime_cli *cli, struct freeze *freeze, struct error *error);
bool pause_end(const struct sandbox_handle *handle, struct freeze *freeze, struct error *error);
