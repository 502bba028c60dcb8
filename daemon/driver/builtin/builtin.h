/* The driver for brig's own runtime, which starts one brig-shim for each sandbox. Linux only. */
#pragma once

#include "daemon/driver/driver.h"
#include "daemon/image/builder.h"

extern const struct driver builtin_driver;

/* Runs recipes in its containers. Its context is a driver_cache. */
extern const struct image_builder builtin_builder;
