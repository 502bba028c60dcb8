/* A profile's volumes: parts of the home that live in memory, and the parts of those that persist.
 * They are mounted by the shim, so credential files are put and read without asking the guest. */
#pragma once

#include "daemon/helpers/shim/boot.h"
#include "daemon/helpers/shim/mirror.h"
#include "daemon/helpers/shim/root.h"

struct memory_volume {
    const char *path; /* relative to the home */
    int fd;
};

struct volumes {
    const char *home;
    struct memory_volume *in_memory;
    size_t in_memory_count;
    struct mirror *mirror; /* NULL unless a single file persists */
    struct json *stamps;   /* by path, of the files put so far */
};

bool volumes_mount(struct volumes *volumes, uv_loop_t *loop, const struct boot *boot,
                   const struct root *root, struct error *error);

/* "file.put" and "file.get" of daemon/lib/contract/control.h. */
bool volumes_put_file(struct volumes *volumes, const struct json *request, struct json *reply,
                      struct error *error);
bool volumes_get_file(const struct volumes *volumes, const struct json *request, struct json *reply,
                      struct error *error);
