/* Images in an engine's own store. Whatever returns `char *` hands over a new string. */
#pragma once

#include "daemon/driver/external/runtime_cli.h"

/* What the engine calls the image. */
char *images_name(const struct image *image);

/* The engine's id for a name; it leaves `id` NULL when the engine has no such image. */
bool images_find(const struct runtime_cli *cli, const char *name, char **id, struct error *error);

/* Loads or pulls the image as need be, and gives its id. `pull` is the setting's value. */
char *images_ensure(const struct runtime_cli *cli, const struct image *image, const char *pull,
                    const struct progress *progress, struct error *error);

/* A container's mounts and ports are fixed when it is made. To change them and keep what was
 * installed, it is saved as an image of this name, from which the next one is made. */
char *images_snapshot_name(const struct sandbox_handle *handle);
bool images_take_snapshot(const struct runtime_cli *cli, const struct progress *progress,
                          struct error *error);
bool images_drop_snapshot(const struct runtime_cli *cli, struct error *error);
