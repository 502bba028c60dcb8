/* What brig-shim and brig-supervisor agree on.
 *
 * The supervisor is the first process of a process namespace, in which the container or the VM
 * runs. When it dies the kernel kills all of that, and it ends with the shim. It has every
 * capability of the shim's user namespace, and is outside the guest's cgroups.
 *
 * Its stdout and stderr are the guest's console. It is started early, and prepares while the shim
 * does. These packets come on SUPERVISOR_ORDERS_FD, in this order:
 *
 *     a JSON object     once the stage is complete: what to launch; see supervisor/launch.h
 *     one descriptor    the sandbox's network namespace
 *     one byte, often   a signal for every process of the guest; it is sent back when that is done
 */
#pragma once

#include "daemon/lib/contract/guest.h"

enum {
    SUPERVISOR_ORDERS_FD = GUEST_CHANNEL_FD + 1, /* the channel is passed on to the guest */
    SUPERVISOR_PACKET_MAX = 64 * 1024,
};

/* The stage is a tmpfs in the sandbox's directory that only the sandbox's namespaces see. */
#define STAGE_DIR "stage"

/* In the stage. All but the first are for a VM. */
#define STAGE_ROOT "root"
#define STAGE_KERNEL "kernel"
#define STAGE_INITRD "initrd"
#define STAGE_CACHED "cached" /* GUEST_CACHED_DIR, if the VM may cache it */

#define CGROUP_ROOT "/sys/fs/cgroup"
#define KVM_DEVICE "/dev/kvm"
