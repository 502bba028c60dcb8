/* Brings foreign images into the store. */
#pragma once

#include "daemon/config/image_reference.h"
#include "daemon/image/job.h"

/* Each stores the image as `id`. For a registry, `digest` is the one to pull; otherwise NULL. */
bool pull_image(const struct image_job *job, const struct reference *reference, const char *digest,
                const char *id, struct error *error);
bool pull_rootfs(const struct image_job *job, const struct reference *reference, const char *id,
                 struct error *error);
