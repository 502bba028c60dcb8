/* The layer that gives the guest's user its files in the built-in runtime (layer/owners.c). */
#pragma once

#include "common/digest.h"
#include "daemon/image/job.h"

struct digest owners_layer_name(const char *image_id, bool as_root);

/* Puts it on top of an image that has a user of its own or is to run as root, and first makes it if
 * need be. For root, that copies nearly all of the image. */
bool owners_add_layer(const struct image_job *job, struct image *image, bool as_root,
                      struct error *error);
