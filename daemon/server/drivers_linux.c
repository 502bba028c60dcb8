#include "daemon/server/drivers.h"

#include "daemon/driver/builtin/builtin.h"
#include "daemon/driver/engine/engine.h"
#include "daemon/driver/hull/hull.h"

const struct driver *const platform_drivers[] = {
    &builtin_driver, &podman_driver, &docker_driver, &nerdctl_driver, &hull_driver, NULL,
};

const struct image_builder *const platform_builder = &builtin_builder;
