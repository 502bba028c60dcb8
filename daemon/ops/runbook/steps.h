/* Runs a runbook's steps in a sandbox. */
#pragma once

#include "daemon/ops/runbook/runbook.h"
#include "daemon/sandbox/lifecycle.h"

/* Sends {"step":N,…} before each step and {"output":LINE} for what it prints, and gives each a
 * receipt. It stops at the first that fails or cannot be recorded. The receipts say that the user
 * approved, in spite of `drift_count` changes. */
bool steps_run(const struct sandbox *sandbox, const struct command_env *env,
               const struct runbook *runbook, const char *file, size_t drift_count,
               struct error *error);

/* {step,name,run,versionCommand,timeoutSeconds}, where `index` counts from 0 and `step` from 1. */
struct json *steps_describe(const struct runbook *runbook, size_t index);
