#include "daemon/sandbox/services.h"

#include "daemon/config/catalog.h"
#include "daemon/home/seed.h"
#include "daemon/image/image.h"
#include "daemon/lib/file_cache.h"
#include "daemon/receipts/receipts.h"
#include "daemon/sandbox/boot_limiter.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/writable.h"
#include "daemon/secret/secret_cache.h"

#include <uv.h>

enum {
    FILE_CACHE_CAPACITY = 256,
    BOOT_HOLD_MS = 40 /* about two boots of a container */
};

/* For sandboxes that version 0.1.0 started, and for a list that a power cut has left short. */
static void record_writable(const struct services *services)
{
    AUTO_ERROR struct error told_at_next_boot = {0};
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};

    inventory_list(services->inventory, NULL, &listing);
    for (size_t i = 0; i < listing.count; i++)
        if (listing.entries[i].record->plan)
            writable_record(listing.entries[i].record->plan, services->locations.state_dir,
                            &told_at_next_boot);
}

bool services_start(struct services *services, struct error *error)
{
    const char *state_dir = services->locations.state_dir;
    services->boot_limiter = boot_limiter_new(uv_available_parallelism(), BOOT_HOLD_MS);
    services->settings_files = file_cache_new(FILE_CACHE_CAPACITY);
    services->catalog = catalog_new();
    services->secrets = secret_cache_new();
    services->driver_cache = driver_cache_new();
    services->images =
        image_store_new(services->locations.image_store, services->builder, services->driver_cache);
    services->projects = file_cache_new(FILE_CACHE_CAPACITY);
    services->seeder = seeder_new();
    services->git_cache = file_cache_new(FILE_CACHE_CAPACITY);

    if (!(services->inventory = inventory_new(state_dir, error)))
        return false;
    record_writable(services);
    return (services->receipts = receipts_new(state_dir, &services->events, error)) != NULL;
}

void services_clear(struct services *services)
{
    receipts_free(services->receipts);
    inventory_free(services->inventory);
    driver_cache_free(services->driver_cache);
    file_cache_free(services->git_cache);
    seeder_free(services->seeder);
    file_cache_free(services->projects);
    image_store_free(services->images);
    secret_cache_free(services->secrets);
    catalog_free(services->catalog);
    file_cache_free(services->settings_files);
    boot_limiter_free(services->boot_limiter);
    locations_clear(&services->locations);
}
