/* What a boot adds to an image: a user, name resolution, trust in the host's authorities, and the
 * places to mount on. It is a layer of its own just above the image, made anew each time, so the
 * guest can change these files as any other and the writable layer holds none of them. */
#pragma once

#include "daemon/helpers/shim/boot.h"
#include "daemon/lib/contract/guest.h"

/* In GUEST_DIR, for whoever mounts that to provide. */
#define BOOT_LAYER_BUNDLE "ca-certificates.crt"
#define BOOT_LAYER_BROWSER "xdg-open"

struct boot_layer {
    unsigned user; /* the id of the guest's user */
    char *host_name;
    struct strlist env; /* of every command */
};

/* Makes the layer, as SHIM_BOOT_LAYER in the sandbox's directory. */
bool boot_layer_make(struct boot_layer *layer, const struct boot *boot, struct error *error);
