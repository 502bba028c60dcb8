/* The daemon's long-lived parts. Each is safe to use from any thread. */
#pragma once

#include "daemon/call/events.h"
#include "daemon/driver/driver.h"
#include "daemon/image/builder.h"
#include "proto/locations.h"

struct services {
    /* Whoever starts the services sets these. */
    struct locations locations;
    struct events events;
    const struct driver *const *drivers; /* NULL-terminated; the first is the default */
    const struct image_builder *builder; /* may be NULL */

    struct inventory *inventory;
    struct boot_limiter *boot_limiter;
    struct file_cache *settings_files;
    struct catalog *catalog; /* profiles */
    struct secret_cache *secrets;
    struct image_store *images;
    struct file_cache *projects;
    struct seeder *seeder;        /* what has been written into workspaces */
    struct file_cache *git_cache; /* git's answers */
    struct receipts *receipts;
    struct driver_cache *driver_cache;
};

/* Call it with the state directory's lock held. */
bool services_start(struct services *services, struct error *error);
void services_clear(struct services *services);
