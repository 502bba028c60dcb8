#include "daemon/server/drivers.h"

#include "daemon/driver/engine/engine.h"
#include "daemon/driver/hull/hull.h"

const struct driver *const platform_drivers[] = {
    &hull_driver, &podman_driver, &docker_driver, &nerdctl_driver, NULL,
};

const struct image_builder *const platform_builder = NULL;
