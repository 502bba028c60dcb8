/* What running a VM needs to know of this machine's processor. */
#pragma once

#include <stdint.h>

/* The name of QEMU's program for this architecture. */
const char *vm_host_qemu_name(void);

/* The rate of the time stamp counter, which an emulated kernel must be told; 0 if there is none. */
int64_t vm_host_counter_khz(void);
