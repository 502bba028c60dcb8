/* A sandbox's container. It is found by a label and never by its name, so brig cannot take a
 * container of the user's, or of another state directory, for its own. */
#pragma once

#include "daemon/driver/external/runtime_cli.h"

#define CONTAINER_LABEL "sh.brig.sandbox"
#define IMAGE_LABEL "sh.brig.image"

/* A new string, the same for one directory each time. For a sandbox's, it is the label's value.
 */
char *container_mark(const char *dir);

/* Appends the ids of the containers that have this label, running or not. */
bool container_list(const struct runtime_cli *cli, const char *label, const char *value,
                    struct strlist *ids, struct error *error);

/* Sets the record's `id`, or takes it out when there is no container. */
bool container_find(struct runtime_cli *cli, struct error *error);

/* A new string: the image on which what was installed in it lies, by its label, which outlasts a
 * lost record. It leaves `image` NULL when there is no container. */
bool container_read_image(const struct runtime_cli *cli, char **image, struct error *error);

/* For struct cli_kind. */
bool container_find_process(const struct runtime_cli *cli, int64_t *pid, struct error *error);

/* How many commands are running in it by way of `exec`. */
bool container_count_execs(const struct runtime_cli *cli, int64_t *count, struct error *error);

/* Both act on what container_find has found, if anything. */
bool container_stop(const struct runtime_cli *cli, struct error *error);
bool container_remove(struct runtime_cli *cli, struct error *error);
