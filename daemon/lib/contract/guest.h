/* How brig-guest is run. It is the first process of every guest, and also the guest's browser. */
#pragma once

/* Where a guest finds what brig gives it. */
#define GUEST_DIR "/run/brig"
#define GUEST_PROGRAM GUEST_DIR "/brig-guest"

/* Its one argument as the first process. Under any other name than its own it opens a link. */
#define GUEST_IN_CONTAINER "container"
#define GUEST_IN_MACHINE "machine"

/* In a container, the channel is this descriptor. */
enum {
    GUEST_CHANNEL_FD = 3
};

/* crun makes a container's root private, whatever it is asked, and then a file that the shim covers
 * later would stay in sight. So it mounts the root here again, as a slave, and init moves in. */
#define GUEST_LIVE_ROOT "/dev/.root"

/* In a VM: the initrd's directories of modules, each loaded in order of name, and the root's tag.
 */
#define GUEST_MODULE_DIR "modules"
#define GUEST_DOCKER_MODULE_DIR "docker-modules"
#define GUEST_ROOT_TAG "root"

/* A VM must read a file of its root anew at each open, since the host may have changed it. That
 * would make every program slow to start. The host never changes this directory, so a VM gets it a
 * second time, to cache as it likes. */
#define GUEST_CACHED_DIR "/usr"
#define GUEST_CACHED_TAG "cached"

/* For a VM: the options of QEMU's `-netdev user`, and how the guest sets up its interface. QEMU
 * runs in the sandbox's namespace, so its own connections meet the redirect. */
#define GUEST_VM_NETWORKS "net=198.18.1.0/24,ipv6-net=2001:2:0:1::/64"
#define GUEST_VM_ADDRESS "198.18.1.15" /* of a /24 */
#define GUEST_VM_GATEWAY "198.18.1.2"
#define GUEST_VM_ADDRESS6 "2001:2:0:1::15" /* of a /64 */
#define GUEST_VM_GATEWAY6 "2001:2:0:1::2"
