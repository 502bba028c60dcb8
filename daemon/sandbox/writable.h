/* Keeps what a guest can write apart from what brig runs: see common/program.h. */
#pragma once

#include "daemon/plan/plan.h"

/* Refuses a plan whose guest could replace brig's own programs. */
bool writable_check(const struct plan *plan, struct error *error);

/* Puts the directories that the plan's guest can write on record. */
bool writable_record(const struct plan *plan, const char *state_dir, struct error *error);
