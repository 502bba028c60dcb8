/* What --image takes. */
#pragma once

#include "common/error.h"

enum reference_kind {
    REFERENCE_REGISTRY,
    REFERENCE_OCI_DIR,
    REFERENCE_ARCHIVE, /* of an image, in either format */
    REFERENCE_ROOTFS,
};

struct reference {
    enum reference_kind kind;
    char *name; /* spelled in full, so that there is one spelling */

    /* In a registry: */
    char *repository; /* with its host */
    char *digest;     /* NULL for a tag */
    bool on_loopback;

    /* In a file: */
    const char *transport; /* such as "oci:" */
    char *path;            /* absolute */
    char *selector;        /* what follows the path, with its colon; may be "" */
};

#define AUTO_REFERENCE CLEANUP(reference_clear)

/* `cwd` and `home` are for paths. Fails with ERROR_INVALID. Clear the reference either way. */
bool reference_parse(struct reference *reference, const char *text, const char *cwd,
                     const char *home, struct error *error);
void reference_clear(struct reference *reference);

/* Whether it is "sha256:" and 64 hexadecimal digits. NULL is not. */
bool reference_is_digest(const char *text);

/* Whether it is in a registry, at or below `prefix`, such as "example.com/team/". */
bool reference_is_under(const struct reference *reference, const char *prefix);
