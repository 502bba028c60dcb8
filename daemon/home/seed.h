/* What brig writes into a workspace so that the agent starts without first-run questions. The guest
 * can write there too, so everything goes through common/confined.h. */
#pragma once

#include "daemon/home/home.h"

/* Remembers which directories are already trusted. Safe to use from any thread. */
struct seeder *seeder_new(void);
void seeder_free(struct seeder *seeder);

/* Before a boot, once the workspace exists: writes each of the profile's seeds whose file is
 * absent. A link or special file in the way is ERROR_REFUSED, and is named. */
bool seed_workspace(const struct profile *profile, const char *workspace, struct error *error);

/* The next two are for each command. While nothing has changed they read and write nothing. */

/* Sets the profile's trustKey for the git root of `start_dir`, a directory of the guest's. A file
 * that is not JSON is left alone, with a warning. */
bool seed_trust(struct seeder *seeder, const struct home *home, const char *start_dir,
                struct error *error);

/* For --skills: copies what the workspace lacks. */
bool seed_skills(struct seeder *seeder, const struct home *home, struct error *error);
