/* Whether a foreign image may boot, as the VERIFY settings have it. */
#pragma once

#include "daemon/config/image_reference.h"
#include "daemon/image/job.h"

/* Decides, without the network, whether cosign is to check the image: `cosign` is then its path as
 * a new string, and otherwise NULL. An image that cannot be checked is warned of or refused. */
bool verify_prepare(const struct image_job *job, const struct reference *reference, char **cosign,
                    struct error *error);

/* Checks one digest of the reference's repository, unless the store remembers that it passed. */
bool verify_digest(const struct image_job *job, const struct reference *reference,
                   const char *cosign, const char *digest, struct error *error);

/* Given in `error` why the check failed or could not be made, refuses or asks the user. */
bool verify_overrule(const struct image_job *job, const char *name, struct error *error);

/* The arguments that follow cosign's path. */
void verify_arguments(struct strlist *argv, const struct settings *settings, const char *pinned,
                      bool on_loopback);
