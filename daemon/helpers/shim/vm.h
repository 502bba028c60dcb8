/* The shim's part in booting a VM. The supervisor does the rest. */
#pragma once

#include "daemon/helpers/shim/boot.h"

/* For root, before the namespaces: QEMU will not be root, so it needs the group of /dev/kvm. */
void vm_join_kvm_group(void);

/* After root_mount: puts the kernel, an initrd and GUEST_CACHED_DIR on the stage. */
bool vm_stage(const struct boot *boot, int root_fd, struct error *error);
