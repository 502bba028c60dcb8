/* The image of a sandbox. A sandbox is pinned to the image that it has, and so keeps what was
 * installed on it, until it asks for another or pulls `always`. The store keeps an image that is
 * pinned. */
#pragma once

#include "daemon/config/settings.h"
#include "daemon/image/job.h"
#include "daemon/plan/plan.h"

/* All of it is borrowed. */
struct image_request {
    const struct call *call;
    const struct image_store *store;
    const struct plan *plan;
    const struct json *recipe; /* the profile's `build`, for a plan that names no image; or NULL */
    const struct settings *settings; /* say how an image is verified */
    const char *dir;                 /* the sandbox's, which names its pin */
};

/* An image that is ready to boot, and that stays in the store until the lease is cleared. */
struct image_lease {
    struct image image;

    struct image_job job;
    struct json *pin, *previous_pin; /* NULL for none */
};

/* Fills a zeroed lease, after building, pulling and verifying as need be. It changes no pin, and
 * may fail with ERROR_CONFIRM. Clear the lease even after a failure. */
bool image_lease_take(struct image_lease *lease, const struct image_request *request,
                      struct error *error);
void image_lease_clear(struct image_lease *lease);

/* Makes it a lease of the image that the sandbox had before, for `request`'s plan of that time. */
bool image_lease_revert(struct image_lease *lease, const struct image_request *request,
                        struct error *error);

/* Pins the sandbox in `dir` to the leased image; and pins it again as it was before the lease. */
bool image_pin(const struct image_lease *lease, const char *dir, struct error *error);
bool image_restore_pin(const struct image_lease *lease, const char *dir, struct error *error);
/* Lets `image prune` free the image of the sandbox that was in `dir`. */
void image_unpin(const struct image_store *store, const char *dir);

/* The envelope's IMAGE row, as a new string. It runs nothing, and fails where a lease would be sure
 * to: on a malformed reference or recipe. */
char *image_describe(const struct image_request *request, struct error *error);
