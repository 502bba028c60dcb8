/* What a boot adds to an image: a user, name resolution, trust in the host's authorities, and the
 * places to mount on. It is a layer of its own just above the image, made anew each time, so the
 * guest can change these files as any other and the writable layer holds none of them. */
#pragma once

#include "daemon/runtime/guest/guest.h"
#include "daemon/runtime/shim/boot.h"

/* In GUEST_DIR, for whoever mounts that to provide. */
#define FURNITURE_BUNDLE "ca-certificates.crt"
#define FURNITURE_BROWSER "xdg-open"

struct furniture {
    unsigned user; /* the id of the guest's user */
    char *host_name;
    struct strlist env; /* of every command */
};

/* Makes the layer, as SHIM_FURNITURE in the instance's directory. */
bool furniture_make(struct furniture *furniture, const struct boot *boot, struct error *error);
