/* What brig writes into a workspace so that the agent starts without first-run questions. The guest
 * can write there too, so everything goes through common/confined.h. */
#pragma once

#include "common/error.h"

struct target;

/* Remembers which directories are already trusted. Safe to use from any thread. */
struct seeder *seeder_new(void);
void seeder_free(struct seeder *seeder);

/* Before a boot, once the workspace exists: writes each of the profile's seeds whose file is
 * absent. A link or special file in the way is ERROR_REFUSED, and is named. */
bool seed_workspace(const struct target *target, struct error *error);

/* On each ensure: sets the profile's trustKey for the git root of `attach_dir`, and with --skills
 * copies what the workspace lacks. A file that is not JSON is left alone, with a warning. While
 * nothing has changed it reads and writes nothing. */
bool seed_trust(const struct target *target, struct error *error);
