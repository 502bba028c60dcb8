/* QEMU's command line. */
#pragma once

#include "daemon/helpers/supervisor/launch.h"

/* In QEMU's jail. */
#define QEMU_KERNEL "/kernel"
#define QEMU_INITRD "/initrd"

/* Its descriptors, all connected sockets: the channel, and then one for each virtiofs tag. */
enum {
    QEMU_CHANNEL_FD = 3
};

/* Pure. */
void qemu_make_argv(const struct launch *launch, const struct strlist *tags, struct strlist *argv);
