/* The daemon's long-lived parts. Each is safe to use from any thread. */
#pragma once

#include "proto/locations.h"

struct services {
    struct locations locations;
    struct events *events;
    struct inventory *inventory;
    struct boot_limiter *limiter;
    struct settings_files *settings_files;
    struct catalog *catalog; /* profiles */
    struct secret_cache *secrets;
    struct image_store *images;
    struct projects *projects;
    struct seeder *seeder;       /* what has been written into workspaces */
    struct git_cache *git_cache; /* git's answers */
    struct receipts *receipts;
    struct driver_cache *driver_cache;
};

/* Starts the rest once `locations` and `events` are set and the state directory's lock is held. */
bool services_start(struct services *services, struct error *error);
void services_clear(struct services *services);
