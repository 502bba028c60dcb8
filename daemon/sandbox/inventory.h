/* Every sandbox that exists, and one queue for each. Whether one is running is not kept here: its
 * driver is asked, so a new daemon adopts what the last one left. Safe to use from any thread. */
#pragma once

#include "common/progress.h"
#include "daemon/sandbox/record.h"

struct inventory *inventory_new(const char *state_dir, struct error *error);
void inventory_free(struct inventory *inventory);

/* A new string: the directory of the sandbox of this name, whether it exists or not. */
char *inventory_dir(const struct inventory *inventory, const char *name);

/* Joins the queue of a name, which need not exist, and waits to be first. */
struct inventory_slot *inventory_enter(struct inventory *inventory, const char *name,
                                       const struct progress *progress);
void inventory_leave(struct inventory_slot *slot);

/* The next three are for whoever is first in the queue. */

/* Makes the sandbox exist, with this record.  */
bool inventory_store(struct inventory_slot *slot, const struct record *record, struct error *error);

/* Deletes its directory. */
bool inventory_erase(struct inventory_slot *slot, struct error *error);

/* A static word such as "starting", for `ls` and for those who wait. It lasts until the turn ends.
 */
void inventory_set_activity(struct inventory_slot *slot, const char *activity);

/* A new reference, or NULL when the sandbox does not exist. */
const struct record *inventory_find(struct inventory *inventory, const char *name);

struct inventory_entry {
    char *name;
    const struct record *record;
    const char *activity;
};

struct inventory_listing {
    struct inventory_entry *entries; /* sorted by name */
    size_t count;
};

/* Lists the sandbox of this name, or all of them when it is NULL. Waits in no queue. */
void inventory_list(struct inventory *inventory, const char *name,
                    struct inventory_listing *listing);
void inventory_listing_clear(struct inventory_listing *listing);
