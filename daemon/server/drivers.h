/* What this platform has to run sandboxes with. */
#pragma once

#include "daemon/driver/driver.h"
#include "daemon/image/builder.h"

/* NULL-terminated. The first is the default. */
extern const struct driver *const platform_drivers[];

/* NULL where images cannot be built. */
extern const struct image_builder *const platform_builder;
