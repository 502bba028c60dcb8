/* A directory of boot assets, as brig-boot-assets makes it or as BRIG_BOOT_ASSETS names it:
 *
 *     vmlinux, bzImage or Image   the kernel; the first of these that is there
 *     modules/                    optional: uncompressed modules, loaded in order of name
 *     docker-modules/             optional: the same, loaded after those and only for --docker */
#pragma once

#include "common/error.h"

/* The kernel's path, as a new string. */
char *assets_find_kernel(const char *dir, struct error *error);

/* Writes an initrd of those modules, with `program` as its /init. */
bool assets_write_initrd(const char *dir, const char *program, bool docker, int fd,
                         struct error *error);
