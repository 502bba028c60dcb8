/* The nftables rules of a sandbox's namespace. They are plumbing and not policy: without them
 * nothing at all would leave. As nft would list them, for each address family:
 *
 *     chain output { type nat hook output priority -100; policy drop
 *         daddr { LOOPBACK, GUEST } accept
 *         meta l4proto tcp dnat to GATEWAY:2
 *         udp dport 53 dnat to GATEWAY:2
 *         meta l4proto udp dnat to GATEWAY:3      (for a VM)
 *     }
 *
 * A packet dropped on output fails its sender's system call, so other UDP is refused at once. QEMU
 * reports that in a way that its guest ignores, but it does pass on the news of a closed port. */
#pragma once

#include "common/error.h"

/* Installs them in the calling thread's namespace, for the first `family_count` families. */
bool redirect_install(size_t family_count, bool for_vm, struct error *error);
