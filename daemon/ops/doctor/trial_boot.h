/* The check that cannot be wrong: boots a throw-away sandbox, and has it write a file. */
#pragma once

#include "daemon/ops/op.h"

/* Uses the request's profile and options. Says in `finding` what it booted. */
bool trial_run(const struct call *call, struct buffer *finding, struct error *error);
