/* A driver with no guest. It refuses what a real one would, and calls a hook at each point where a
 * test may want something else to happen first. */
#pragma once

#include "daemon/driver/driver.h"

/* One runtime, with room for one sandbox. */
struct fake_runtime {
    unsigned abilities;
    bool exists, running, frozen;
    int attached;
    int starts;
    struct plan plan;      /* in force */
    struct json *files;    /* by path */
    struct json *brokered; /* by name */
    struct strlist values; /* every secret value that it was ever given */

    /* Gets "start", "freeze", "thaw", "remove" or a control request's op. False fails it. */
    bool (*hook)(const char *event, struct error *error);
};

/* They are named podman and docker, since `runtime` takes only known names. */
extern struct fake_runtime fake, other_fake;
extern const struct driver *const fake_drivers[];
