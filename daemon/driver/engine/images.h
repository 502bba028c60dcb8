/* Images in an engine's own store. Whatever returns `char *` hands over a new string. */
#pragma once

#include "daemon/driver/external/runtime_cli.h"

/* What the engine calls the image. */
char *images_name(const struct image *image);

/* Loads or pulls the image as need be, and gives its id. `pull` is the setting's value. */
char *images_ensure(const struct runtime_cli *cli, const struct image *image, const char *pull,
                    const struct progress *progress, struct error *error);
