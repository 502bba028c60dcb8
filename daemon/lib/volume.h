/* A part of the guest's home that is mounted by itself, as a profile and a plan have it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum volume_kind {
    VOLUME_TMPFS,
    VOLUME_HOSTMOUNT, /* below a tmpfs: the workspace's own entry at that path shows through */
};

/* In a list, every tmpfs comes before any hostmount. */
struct volume {
    enum volume_kind kind;
    const char *path;   /* plain, relative to the guest's home */
    int64_t size_bytes; /* of a tmpfs */
    bool file;          /* a hostmount of a file, not a directory */
};
