/* VM isolation: QEMU runs brig-guest as the first process of a kernel of its own, and virtiofsd
 * serves it the same root that a container would have. So the writable layer, masks, volumes and
 * network policy are all enforced outside the VM. */
#pragma once

#include "daemon/helpers/shim/supervisor.h"

/* For root, before the namespaces: QEMU will not be root, so it needs the group of /dev/kvm. */
void vm_join_kvm_group(void);

/* After root_mount: puts the kernel, an initrd and GUEST_CACHED_DIR on the stage. */
bool vm_stage(const struct boot *boot, int root_fd, struct error *error);

/* For supervisor_spec.launch. */
bool vm_launch(const struct supervisor_spec *spec, struct error *error);
