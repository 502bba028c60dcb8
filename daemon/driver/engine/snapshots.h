/* What was installed in a sandbox, as an image in the engine's store.
 *
 * A container's image, mounts and ports are fixed when it is made. To change them it is saved as a
 * snapshot, from which the next container on that image is made. There is one for each image that
 * the sandbox has had, so a move to another that fails loses nothing. */
#pragma once

#include "daemon/driver/external/runtime_cli.h"

/* Enters the image in the record. With `follows_tag`, one whose id has changed starts afresh. */
bool snapshots_use_image(struct runtime_cli *cli, const char *image, const char *id,
                         bool follows_tag, struct error *error);

/* Saves and removes the container, if there is one. Returns what to make the next from, as a new
 * string: the snapshot of `next_image` if it has one, and otherwise that image. */
char *snapshots_retire_container(struct runtime_cli *cli, const char *next_image,
                                 const struct progress *progress, struct error *error);

/* It goes by their names, so it needs no record. */
bool snapshots_drop_all(const struct runtime_cli *cli, struct error *error);
